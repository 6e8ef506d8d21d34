# Refuses a SimGrid that simmodels/simgrid/versions.hpp does not cover. The version is read from the
# headers that will be compiled, since a pkg-config file may be missing, or belong to another install.
function(pollab_check_simgrid)
  set(header "${SIMGRID_INCLUDE_DIR}/simgrid/version.h")
  set(version "of an unknown version")
  if(EXISTS "${header}")
    file(READ "${header}" text)
    if(text MATCHES "SIMGRID_VERSION_MAJOR +([0-9]+).*SIMGRID_VERSION_MINOR +([0-9]+)")
      set(version "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}")
    endif()
  endif()
  string(CONCAT remedy
         "Name another install with -DSIMGRID_INCLUDE_DIR=PREFIX/include and "
         "-DSIMGRID_LIBRARY=PREFIX/lib/libsimgrid.so, or build without the simulator: -DPOLLAB_SIM=OFF")
  if(NOT version MATCHES "^(3\\.32|4\\.[0-9]+)$")
    message(FATAL_ERROR "The simulator needs SimGrid 3.32 or 4.x, and ${SIMGRID_INCLUDE_DIR} "
                        "holds SimGrid ${version}. ${remedy}")
  endif()

  file(REAL_PATH "${SIMGRID_LIBRARY}" library)
  if(library MATCHES "\\.so\\.([0-9]+\\.[0-9]+)[.0-9]*$" AND NOT CMAKE_MATCH_1 STREQUAL version)
    message(FATAL_ERROR "${SIMGRID_INCLUDE_DIR} holds the headers of SimGrid ${version}, and "
                        "${library} is SimGrid ${CMAKE_MATCH_1}. ${remedy}")
  endif()
endfunction()

pollab_check_simgrid()
