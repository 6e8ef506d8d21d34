add_subdirectory(format)

pollab_library(replay PRIVATE pollab::trace_format pollab::mpi_run pollab::files headers::fmt
                              headers::xxhash)
file(GLOB sources CONFIGURE_DEPENDS prepare/*.cpp)
if(POLLAB_OTF2)
  file(GLOB otf2_sources CONFIGURE_DEPENDS otf2/*.cpp)
  list(APPEND sources ${otf2_sources})
  target_include_directories(pollab_replay SYSTEM PRIVATE "${OTF2_INCLUDE_DIR}")
  target_link_libraries(pollab_replay PRIVATE "${OTF2_LIBRARY}")
endif()
target_sources(pollab_replay PRIVATE ${sources})
target_compile_definitions(pollab_replay PRIVATE POLLAB_HAS_OTF2=$<BOOL:${POLLAB_OTF2}>)

# An MPI program like any other, which the simulator can load if all of it has -fPIC.
file(GLOB sources CONFIGURE_DEPENDS player/*.cpp)
add_executable(player ${sources})
set_target_properties(player PROPERTIES OUTPUT_NAME pollab-replay POSITION_INDEPENDENT_CODE OFF
                      RUNTIME_OUTPUT_DIRECTORY "${built_home}")
target_compile_options(player PRIVATE -fPIC -fstack-clash-protection)
target_link_options(player PRIVATE -pie)
target_include_directories(player PRIVATE ../include)
target_link_libraries(player PRIVATE pollab::trace_format pollab::engine mpi)
install(TARGETS player RUNTIME DESTINATION ${home})

# The files are short and read the same headers.
set_target_properties(pollab_replay player PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(pollab_replay PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
add_dependencies(pollab_replay player recorder)
