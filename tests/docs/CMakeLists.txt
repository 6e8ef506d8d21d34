find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(manual_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest test_${name}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 300
                       ENVIRONMENT "POLLAB_BUILD=${PROJECT_BINARY_DIR};CMAKE=${CMAKE_COMMAND}")
endfunction()

manual_test(layers)
manual_test(likely_errors)
manual_test(links)
if(POLLAB_SIM AND NOT POLLAB_SANITIZE)
  manual_test(evidence)
endif()
