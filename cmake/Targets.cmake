# pollab_library(NAME [RECURSE] [PUBLIC deps...] [PRIVATE deps...])
#
# Makes the archive pollab_NAME (pollab::NAME) from this folder's sources. Headers are included as
# "pollab/FOLDER/file.hpp" through a link that shows one top-level folder, so a target can include
# only the folders that it depends on.
function(pollab_library name)
  cmake_parse_arguments(arg "RECURSE" "" "PUBLIC;PRIVATE" ${ARGN})
  if(arg_RECURSE)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  else()
    file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  endif()

  file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}")
  string(REGEX MATCH "^[^/]+" folder "${path}")
  set(view "${PROJECT_BINARY_DIR}/views/${folder}")
  file(MAKE_DIRECTORY "${view}/pollab")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/${folder}" "${view}/pollab/${folder}" SYMBOLIC)

  add_library(pollab_${name} STATIC ${sources})
  add_library(pollab::${name} ALIAS pollab_${name})
  set_target_properties(pollab_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(pollab_${name} PUBLIC cxx_std_20)
  target_include_directories(pollab_${name} PUBLIC "$<BUILD_INTERFACE:${view}>"
                             "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
  target_link_libraries(pollab_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()

# pollab_embed_files(OUTPUT GLOB)
#
# Writes each matching file's stem and text as a C++ initializer, into this folder's build folder.
function(pollab_embed_files output pattern)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(entries "")
  foreach(path IN LISTS files)
    get_filename_component(stem "${path}" NAME_WE)
    file(READ "${path}" text)
    string(APPEND entries "{\"${stem}\", R\"file(${text})file\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${output} CONTENT "@entries@" @ONLY)
endfunction()

# pollab_generates(TARGET FILE...)
#
# Says that custom commands of this folder write those sources of TARGET. clang-tidy needs them
# without a build, so scripts/lint makes generated_sources first.
add_custom_target(generated_sources)
function(pollab_generates target)
  add_custom_target(${target}_sources DEPENDS ${ARGN})
  add_dependencies(${target} ${target}_sources)
  add_dependencies(generated_sources ${target}_sources)
endfunction()

# pollab_compile_engine_apart(FILE)
#
# Keeps the file that instantiates the engine out of an optimised unity build. There, the engine's
# flattened functions would inline the whole backend, which takes minutes to compile.
function(pollab_compile_engine_apart file)
  if(NOT CMAKE_BUILD_TYPE STREQUAL "Debug")
    set_source_files_properties(${file} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endfunction()

# pollab_test_program(NAME [deps...])
#
# Makes the GoogleTest program NAME_test from this folder's sources.
function(pollab_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_test ${sources})
  set_target_properties(${name}_test PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
  # Optimising test bodies would take longer than running them.
  target_compile_options(${name}_test PRIVATE -O0)
  target_include_directories(${name}_test PRIVATE "${PROJECT_SOURCE_DIR}/tests")
  target_link_libraries(${name}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
endfunction()

# pollab_test(NAME [LABELS labels...] [LINK deps...])
#
# Makes that program, and one CTest entry for it.
function(pollab_test name)
  cmake_parse_arguments(arg "" "" "LABELS;LINK" ${ARGN})
  pollab_test_program(${name} ${arg_LINK})
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1 WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES LABELS "${arg_LABELS}" TIMEOUT 900)
  if("threads" IN_LIST arg_LABELS)
    add_dependencies(threaded_tests ${name}_test)
  endif()
endfunction()

# pollab_message_path(TARGET)
#
# For a target that every message passes through. There GCC packs scalars into vectors only to
# take them out again, and inlines a guess at each virtual call, which is never the engine's.
function(pollab_message_path target)
  target_compile_options(${target} PRIVATE
    "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize;-fno-devirtualize-speculatively>")
endfunction()
