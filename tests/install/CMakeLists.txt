# The examples are built without sanitizers, so they could not link a sanitized engine.
if(POLLAB_SANITIZE OR NOT POLLAB_SIM)
  return()
endif()

find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(pollab_install_test name label)
  list(TRANSFORM ARGN PREPEND test_install.)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B -m unittest ${ARGN}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 900
                       ENVIRONMENT "POLLAB_BUILD=${PROJECT_BINARY_DIR}")
endfunction()

pollab_install_test(install release-only InstalledTreeTest OwnStrategyTest)
if(POLLAB_VERBS)
  pollab_install_test(install_guest guest OwnStrategyInGuestTest)
endif()
