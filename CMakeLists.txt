cmake_minimum_required(VERSION 3.21)
project(pollab VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Compare MPI polling strategies on a simulated or real RDMA fabric")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")
include(GNUInstallDirs)
include(Options)
include(HeaderOnly)
include(Targets)

add_subdirectory(engine)
add_subdirectory(files)
add_subdirectory(job)
add_subdirectory(launch)
add_subdirectory(simmodels)
add_subdirectory(backends)
add_subdirectory(mpi)

# The rest spends most of its build on the headers of JSON, TOML, CLI11 and GoogleTest, so files
# share them. -DCMAKE_UNITY_BUILD=OFF gives quicker rebuilds after an edit.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()
add_subdirectory(experiments)
add_subdirectory(tools)

include(Install)

if(POLLAB_TESTS)
  enable_testing()
  add_subdirectory(tests)
else()
  # scripts/hca-acceptance runs it on clusters, and it needs no test framework.
  add_subdirectory(tests/conformance)
endif()
