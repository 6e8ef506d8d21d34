# Each test_NAME.py is one entry, cli_NAME. A line "# labels: ..." in the file gives its labels.
find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(add_test_plugin name source)
  add_library(${name} MODULE ${source})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/lib")
  target_link_libraries(${name} PRIVATE ${ARGN})
endfunction()
add_test_plugin(renamed_strategy renamed_strategy.cpp pollab::engine)
add_test_plugin(rebuilt_strategy renamed_strategy.cpp pollab::engine)
target_compile_definitions(rebuilt_strategy PRIVATE BUILT_IN="targeted")
add_test_plugin(another_strategy renamed_strategy.cpp pollab::engine)
target_compile_definitions(another_strategy PRIVATE NAME="another")
add_test_plugin(unstamped_strategy stale_strategy.cpp)
add_test_plugin(debug_mode_strategy stale_strategy.cpp pollab::engine)
target_compile_definitions(debug_mode_strategy PRIVATE _GLIBCXX_DEBUG)

file(GLOB scripts CONFIGURE_DEPENDS test_*.py)
foreach(script IN LISTS scripts)
  get_filename_component(stem "${script}" NAME_WE)
  string(REGEX REPLACE "^test_" "cli_" name ${stem})
  file(STRINGS "${script}" labels REGEX "^# labels: ")
  string(REGEX REPLACE "^# labels: " "" labels "${labels}")
  separate_arguments(labels)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${stem}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 900
                       ENVIRONMENT "POLLAB=$<TARGET_FILE:pollab>")
endforeach()

if(POLLAB_VERBS AND NOT POLLAB_SANITIZE)
  add_test(NAME cli_in_guest
           COMMAND "${PROJECT_SOURCE_DIR}/scripts/run-in-guest" env "POLLAB=$<TARGET_FILE:pollab>"
                   "PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}" /usr/bin/python3 -B -m unittest in_guest
           WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  set_tests_properties(cli_in_guest PROPERTIES LABELS guest TIMEOUT 1000
                       ENVIRONMENT GUEST_TIMEOUT=900)
endif()
