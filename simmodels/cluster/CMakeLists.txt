pollab_library(cluster PUBLIC pollab::platform headers::robin_map
               PRIVATE headers::boost headers::fmt "${SIMGRID_LIBRARY}")
target_include_directories(pollab_cluster SYSTEM PRIVATE "${SIMGRID_INCLUDE_DIR}")
# One translation unit lets the event loop inline the models, and parses SimGrid's headers once.
set_target_properties(pollab_cluster PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(POLLAB_SANITIZE STREQUAL "thread")
  # SimGrid's headers count references with a fence, which ThreadSanitizer cannot follow.
  target_compile_options(pollab_cluster PRIVATE -Wno-tsan)
endif()
