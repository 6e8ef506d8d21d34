pollab_library(tune PUBLIC pollab::sweep
               PRIVATE headers::boost headers::fmt headers::json headers::toml pollab::slurm)

# dlib comes with BLAS and LAPACK, whose threads and symbols must stay out of the process that
# simulates users' programs. So the optimiser is a program of its own.
find_path(DLIB_INCLUDE_DIR dlib/global_optimization.h)
find_library(DLIB_LIBRARY dlib)
cmake_dependent_option(POLLAB_OPTIMISER "Build the optimiser of pollab tune, which needs dlib" ON
                       "DLIB_INCLUDE_DIR;DLIB_LIBRARY;NOT POLLAB_HEADER_ONLY" OFF)
target_compile_definitions(pollab_tune PRIVATE POLLAB_HAS_OPTIMISER=$<BOOL:${POLLAB_OPTIMISER}>)
if(POLLAB_OPTIMISER)
  add_executable(pollab_optimiser optimiser/main.cpp)
  set_target_properties(pollab_optimiser PROPERTIES OUTPUT_NAME optimiser
                        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib/pollab")
  target_include_directories(pollab_optimiser SYSTEM PRIVATE "${DLIB_INCLUDE_DIR}")
  target_link_libraries(pollab_optimiser PRIVATE "${DLIB_LIBRARY}")
  # The work is done in the library.
  target_compile_options(pollab_optimiser PRIVATE -O0)
  add_dependencies(pollab_tune pollab_optimiser)
  install(TARGETS pollab_optimiser RUNTIME DESTINATION lib/pollab)
endif()
