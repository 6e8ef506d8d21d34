# What to build, and the compiler settings that every target shares.
find_path(SIMGRID_INCLUDE_DIR simgrid/s4u.hpp)
find_library(SIMGRID_LIBRARY simgrid)
find_path(VERBS_INCLUDE_DIR infiniband/verbs.h)
find_library(VERBS_LIBRARY ibverbs)
find_path(OTF2_INCLUDE_DIR otf2/otf2.h)
find_library(OTF2_LIBRARY NAMES otf2 open-trace-format2)
# Version 3 has records for non-blocking collectives.
if(OTF2_INCLUDE_DIR)
  file(STRINGS "${OTF2_INCLUDE_DIR}/otf2/OTF2_GeneralDefinitions.h" otf2_is_recent
       REGEX "define OTF2_VERSION_MAJOR +[3-9]")
endif()
string(COMPARE NOTEQUAL "${otf2_is_recent}" "" otf2_is_recent)

include(CMakeDependentOption)
cmake_dependent_option(POLLAB_SIM "Build the simulator, which needs SimGrid" ON
                       "SIMGRID_INCLUDE_DIR;SIMGRID_LIBRARY" OFF)
cmake_dependent_option(POLLAB_VERBS "Build the verbs backend, which needs libibverbs" ON
                       "VERBS_INCLUDE_DIR;VERBS_LIBRARY" OFF)
cmake_dependent_option(POLLAB_OTF2 "Replay OTF2 archives, which needs OTF2 3" ON
                       "otf2_is_recent;OTF2_LIBRARY" OFF)
option(POLLAB_TESTS "Build the tests and benchmarks" ON)
option(POLLAB_WERROR "Treat warnings as errors" OFF)
set(POLLAB_SANITIZE "" CACHE STRING "Value of -fsanitize=, such as address,undefined")
message(STATUS "pollab backends: sim ${POLLAB_SIM}, verbs ${POLLAB_VERBS}, shm ON")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# The MPI library and strategy plug-ins are shared objects made from the same archives.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")

find_program(CCACHE_PROGRAM ccache)
if(CCACHE_PROGRAM)
  set(CMAKE_C_COMPILER_LAUNCHER "${CCACHE_PROGRAM}")
  set(CMAKE_CXX_COMPILER_LAUNCHER "${CCACHE_PROGRAM}")
endif()

# Designated initializers leave out members on purpose, so that warning is off.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    -fno-semantic-interposition $<$<BOOL:${POLLAB_WERROR}>:-Werror>)
add_compile_definitions(POLLAB_HAS_SIM=$<BOOL:${POLLAB_SIM}> POLLAB_HAS_VERBS=$<BOOL:${POLLAB_VERBS}>)
if(POLLAB_SANITIZE)
  add_compile_options(-fsanitize=${POLLAB_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${POLLAB_SANITIZE})
endif()

find_package(Threads REQUIRED)
