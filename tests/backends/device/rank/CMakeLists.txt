if(TARGET device_library)
  # The library itself takes over its process, so the test compiles the one part that stands alone.
  pollab_test(device_rank LINK pollab::backend_entry)
  target_sources(device_rank_test PRIVATE "${PROJECT_SOURCE_DIR}/backends/device/rank/idle_loop.cpp")
endif()
