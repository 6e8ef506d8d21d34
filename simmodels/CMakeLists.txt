# Every build has the settings and profiles. The models in cluster/ run on what simgrid/ supplies.
pollab_library(platform PUBLIC pollab::engine pollab::files
               PRIVATE headers::boost headers::fmt headers::toml)

# Every file in profiles/ is built into the program, under its stem.
file(GLOB profiles CONFIGURE_DEPENDS profiles/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})
set(entries "")
foreach(profile IN LISTS profiles)
  get_filename_component(stem "${profile}" NAME_WE)
  file(READ "${profile}" text)
  string(APPEND entries "{\"${stem}\", R\"profile(${text})profile\"},\n")
endforeach()
file(CONFIGURE OUTPUT builtin_profiles.inc CONTENT "@entries@" @ONLY)
target_include_directories(pollab_platform PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

if(POLLAB_SIM)
  include(SimGrid)
  add_subdirectory(cluster)
  add_subdirectory(simgrid)
endif()
