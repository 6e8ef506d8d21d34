find_package(pugixml 1.11 QUIET)
if(NOT pugixml_FOUND)
  message(FATAL_ERROR "The simulator reads platform files with pugixml 1.11 or later. Install it "
                      "(libpugixml-dev), or build without the simulator: -DPOLLAB_SIM=OFF")
endif()

pollab_library(simgrid RECURSE PUBLIC pollab::cluster pollab::files
               PRIVATE headers::boost headers::fmt pugixml::pugixml "${SIMGRID_LIBRARY}")
target_include_directories(pollab_simgrid SYSTEM PRIVATE "${SIMGRID_INCLUDE_DIR}")
# One translation unit parses SimGrid's headers once.
set_target_properties(pollab_simgrid PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
if(POLLAB_SANITIZE STREQUAL "thread")
  # SimGrid's headers count references with a fence, which ThreadSanitizer cannot follow.
  target_compile_options(pollab_simgrid PRIVATE -Wno-tsan)
endif()
