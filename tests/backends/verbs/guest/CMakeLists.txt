# These need an RDMA device. Sanitizers replace the allocator whose habits they test.
if(NOT POLLAB_VERBS OR POLLAB_SANITIZE)
  return()
endif()

pollab_test_program(verbs_guest pollab::verbs)

add_executable(verbs_patterns "${PROJECT_SOURCE_DIR}/examples/mpi/patterns.c")
set_target_properties(verbs_patterns PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
target_include_directories(verbs_patterns PRIVATE "${PROJECT_SOURCE_DIR}/mpi/include")
target_link_libraries(verbs_patterns PRIVATE mpi)

add_test(NAME verbs_guest COMMAND "${PROJECT_SOURCE_DIR}/scripts/test-verbs" "${PROJECT_BINARY_DIR}")
set_tests_properties(verbs_guest PROPERTIES LABELS guest PROCESSORS 2 TIMEOUT 1000)
