pollab_library(launch RECURSE PUBLIC pollab::job Threads::Threads PRIVATE headers::pmix ${CMAKE_DL_LIBS})

# Only its declarations, as with PMIx. Version 2 is the first that has filters.
find_path(HWLOC_INCLUDE_DIR hwloc.h)
if(HWLOC_INCLUDE_DIR)
  file(STRINGS "${HWLOC_INCLUDE_DIR}/hwloc.h" hwloc_is_2 REGEX "define HWLOC_API_VERSION 0x0002")
endif()
string(COMPARE NOTEQUAL "${hwloc_is_2}" "" hwloc_is_2)
cmake_dependent_option(POLLAB_HWLOC "Find each rank's nearest adapter with hwloc 2" ON hwloc_is_2 OFF)
message(STATUS "pollab placement: hwloc ${POLLAB_HWLOC}")
target_compile_definitions(pollab_launch PRIVATE POLLAB_HAS_HWLOC=$<BOOL:${POLLAB_HWLOC}>)
if(POLLAB_HWLOC)
  target_include_directories(pollab_launch SYSTEM PRIVATE "${HWLOC_INCLUDE_DIR}")
endif()
