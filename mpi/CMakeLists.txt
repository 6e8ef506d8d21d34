# The library, its header and the wrappers lie the same way in the build tree and when installed,
# in a folder of their own, so that they never stand in for the system's MPI.
set(home lib/pollab)
set(home_from_bin "../${home}")
set(built_home "${PROJECT_BINARY_DIR}/${home}")

add_subdirectory(host)
add_subdirectory(run)
if(TARGET pollab::sim)
  add_subdirectory(simulated)
endif()
add_subdirectory(fortran)
add_subdirectory(wrappers)
add_subdirectory(record)
add_subdirectory(replay)

file(GLOB sources CONFIGURE_DEPENDS api/*.cpp library/*.cpp io/*.cpp window/*.cpp)
add_library(mpi SHARED ${sources})
set_target_properties(mpi PROPERTIES SOVERSION 12 LIBRARY_OUTPUT_DIRECTORY "${built_home}")
# The files are short and read the same headers, so they compile in a few groups, in a third of the
# time. A send's steps share one, to inline into each other. GCC then takes the files for headers,
# and objects to local types.
set_target_properties(mpi PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
function(group_sources group pattern)
  list(FILTER sources INCLUDE REGEX "/mpi/(${pattern})[^/]*$")
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
endfunction()
group_sources(others "api/")
group_sources(messages "library/|api/(point_to_point|completion|requests|probes|collectives|reductions)")
group_sources(operators "library/reduction")
group_sources(files "io/|api/file")
group_sources(windows "window/|api/window")
target_compile_options(mpi PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# For the reductions' loop, which for some types cannot be vectorised. No OpenMP runtime is linked.
target_compile_options(mpi PRIVATE -fopenmp-simd $<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
pollab_message_path(mpi)
target_include_directories(mpi PRIVATE include)
target_compile_definitions(mpi PRIVATE POLLAB_VERSION="${PROJECT_VERSION}")
target_link_libraries(mpi PRIVATE pollab::mpi_host pollab::launch pollab::registry headers::boost
                                  headers::fmt)
# The registry brings every backend's libraries, and a rank loads only those that it can use.
target_link_options(mpi PRIVATE LINKER:--as-needed)

# The sources define PMPI_name. MPI_name is a second name for it, which a program may take over.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS include/mpi_functions.h)
file(READ include/mpi_functions.h table)
string(REGEX MATCHALL "POLLAB_(TWINS|UNSUPPORTED)\\([A-Za-z_]+, [A-Za-z0-9_]+" declarations "${table}")
list(TRANSFORM declarations REPLACE ".*, " "MPI_")
string(REGEX MATCHALL "POLLAB_EXPORTED\\([A-Za-z0-9_]+" undeclared "${table}")
list(TRANSFORM undeclared REPLACE ".*\\(" "")
string(REGEX MATCHALL "POLLAB_LARGE\\([A-Za-z0-9_]+" large "${table}")
list(TRANSFORM large REPLACE ".*\\(" "MPI_")
list(APPEND declarations ${undeclared} ${large})
list(TRANSFORM declarations REPLACE "(.+)" "--defsym=\\1=P\\1\n")
list(JOIN declarations "" twins)
file(GENERATE OUTPUT twins.txt CONTENT "${twins}")
target_link_options(mpi PRIVATE "-Wl,@${CMAKE_CURRENT_BINARY_DIR}/twins.txt" LINKER:-Bsymbolic
                    "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
                    LINKER:--no-undefined)

# Debian gives MPICH's library this name.
file(MAKE_DIRECTORY "${built_home}")
file(CREATE_LINK libmpi.so.12 "${built_home}/libmpich.so.12" SYMBOLIC)
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/include" "${built_home}/include" SYMBOLIC)
add_dependencies(mpi mpi_wrappers)
add_dependencies(pollab_mpi_run mpi)

install(TARGETS mpi LIBRARY DESTINATION ${home})
install(FILES "${built_home}/libmpich.so.12" DESTINATION ${home})
install(DIRECTORY include DESTINATION ${home})
