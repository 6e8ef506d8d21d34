# Every build has the settings and profiles. The models in cluster/ run on what simgrid/ supplies.
pollab_library(platform PUBLIC pollab::job pollab::files
               PRIVATE headers::boost headers::fmt headers::toml)

pollab_embed_files(builtin_profiles.inc profiles/*.toml)
pollab_embed_files(version_1_profiles.inc profiles/version-1/*.toml)
target_include_directories(pollab_platform PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

if(POLLAB_SIM)
  include(SimGrid)
  add_subdirectory(cluster)
  add_subdirectory(simgrid)
endif()
