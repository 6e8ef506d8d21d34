# The one library that is preloaded into each rank: the verbs, and the runtime under them.
file(GLOB verbs_sources CONFIGURE_DEPENDS ../libibverbs/*.cpp)
file(GLOB runtime_sources CONFIGURE_DEPENDS *.cpp)
# The verbs' objects are constructed first, since the runtime's constructor may use them.
add_library(device_library SHARED ${verbs_sources} ${runtime_sources})
set_source_files_properties(${verbs_sources} PROPERTIES UNITY_GROUP a_verbs)
set_source_files_properties(${runtime_sources} PROPERTIES UNITY_GROUP b_runtime)
# Its stubs do not have the types that verbs.h declares.
set_source_files_properties(../libibverbs/unsupported.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
set_target_properties(device_library PROPERTIES
  OUTPUT_NAME ibverbs SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/${device_home}"
  CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

# Headers only: it shares no code and no state with the program, whatever that is linked with.
foreach(folder engine job launch simmodels backends)
  target_include_directories(device_library PRIVATE "${PROJECT_BINARY_DIR}/views/${folder}")
endforeach()
target_include_directories(device_library SYSTEM PRIVATE "${VERBS_INCLUDE_DIR}")
target_compile_options(device_library PRIVATE -fno-sanitize=all
                       $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/../libibverbs/exports.map")
set_property(TARGET device_library APPEND PROPERTY LINK_DEPENDS "${exports}")
target_link_options(device_library PRIVATE -fno-sanitize=all -static-libstdc++
  LINKER:--exclude-libs,ALL LINKER:-Bsymbolic LINKER:-z,now LINKER:-z,initfirst LINKER:-z,nodelete
  LINKER:--no-undefined "LINKER:--version-script=${exports}")
target_link_libraries(device_library PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
install(TARGETS device_library LIBRARY DESTINATION ${device_home})
