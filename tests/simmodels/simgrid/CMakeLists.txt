# Runs cmake/SimGrid.cmake on an install that has only a version.
function(simgrid_version_test major minor library_version expected)
  set(prefix "${CMAKE_CURRENT_BINARY_DIR}/${major}.${minor}")
  file(WRITE "${prefix}/simgrid/version.h"
       "#define SIMGRID_VERSION_MAJOR ${major}\n#define SIMGRID_VERSION_MINOR ${minor}\n")
  set(name simgrid-headers-${major}.${minor}-library-${library_version})
  add_test(NAME ${name}
           COMMAND "${CMAKE_COMMAND}" "-DSIMGRID_INCLUDE_DIR=${prefix}"
                   "-DSIMGRID_LIBRARY=${prefix}/libsimgrid.so.${library_version}"
                   -P "${PROJECT_SOURCE_DIR}/cmake/SimGrid.cmake")
  if(expected)
    set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION
                         "CMake Error.*SimGrid[ \n]+${expected}.*-DPOLLAB_SIM=OFF")
  endif()
endfunction()

simgrid_version_test(3 32 3.32 "")
simgrid_version_test(4 1 4.1 "")
simgrid_version_test(3 35 3.35 "3\\.35")
simgrid_version_test(5 0 5.0 "5\\.0")
simgrid_version_test(4 1 3.32 "4\\.1")
