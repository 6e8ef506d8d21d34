if(TARGET pollab::device_simulation)
  add_subdirectory(launcher)
endif()
