pollab_library(registry PUBLIC pollab::backend_entry PRIVATE pollab::launch)

foreach(backend IN LISTS backends)
  target_link_libraries(pollab_registry PRIVATE $<TARGET_NAME_IF_EXISTS:pollab::${backend}>)
  string(APPEND includes "#include \"pollab/backends/${backend}/entry.hpp\"\n")
  string(APPEND entries "${backend}::entry, ")
endforeach()
target_compile_definitions(pollab_registry PRIVATE POLLAB_HAS_DEVICE=$<TARGET_EXISTS:pollab::device>)
configure_file(listed_backends.hpp.in listed_backends.hpp @ONLY)
target_include_directories(pollab_registry PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

# The MPI library links this object alone, and so leaves out the backends that no rank opens.
set_source_files_properties(open_rank.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
