if(NOT (POLLAB_SIM AND POLLAB_VERBS AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64"))
  return()
endif()

set(device_home lib/pollab/device)
add_subdirectory(adapter)
add_subdirectory(rank)
add_subdirectory(simulation)
add_subdirectory(launcher)
