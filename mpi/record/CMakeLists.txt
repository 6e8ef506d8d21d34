# It is loaded into every process of the site's own job, so it needs neither MPI nor a sanitizer.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(recorder MODULE ${sources} ../replay/format/codec.cpp ../replay/format/polls.cpp)
set_target_properties(recorder PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY "${built_home}"
                      CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(recorder PRIVATE "${PROJECT_BINARY_DIR}/views/mpi")
target_compile_options(recorder PRIVATE -fno-sanitize=all
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
target_link_options(recorder PRIVATE -fno-sanitize=all LINKER:--no-undefined)
target_link_libraries(recorder PRIVATE headers::boost headers::robin_map headers::xxhash
                                       ${CMAKE_DL_LIBS})
install(TARGETS recorder LIBRARY DESTINATION ${home})
