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
