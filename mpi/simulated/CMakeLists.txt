pollab_library(mpi_simulated RECURSE PUBLIC pollab::mpi_run pollab::sim
               PRIVATE pollab::cluster headers::boost headers::fmt ${CMAKE_DL_LIBS})
# As with the library itself, these short files compile much faster as one.
set_target_properties(pollab_mpi_simulated PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Stand-ins take the C library's signatures as template arguments, without their `nonnull`.
target_compile_options(pollab_mpi_simulated PRIVATE -Wno-ignored-attributes
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
