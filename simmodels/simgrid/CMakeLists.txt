pollab_library(simgrid PUBLIC pollab::cluster PRIVATE headers::boost headers::fmt "${SIMGRID_LIBRARY}")
target_include_directories(pollab_simgrid SYSTEM PRIVATE "${SIMGRID_INCLUDE_DIR}")
# One translation unit parses SimGrid's headers once.
set_target_properties(pollab_simgrid PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(POLLAB_SANITIZE STREQUAL "thread")
  # SimGrid's headers count references with a fence, which ThreadSanitizer cannot follow.
  target_compile_options(pollab_simgrid PRIVATE -Wno-tsan)
endif()
