add_custom_target(mpi_wrappers)

# Only the simulator needs images, and they need glibc 2.34, which a cluster may lack.
set(makes_images false)
if(POLLAB_SIM)
  set(makes_images true)
  execute_process(COMMAND "${CMAKE_C_COMPILER}" "-###" -x c /dev/null ERROR_VARIABLE link_line)
  string(REGEX MATCH "-dynamic-linker\"? \"?([^ \"]+)" link_line "${link_line}")
  add_custom_command(OUTPUT "${built_home}/interpreter.o" DEPENDS interpreter.c VERBATIM
                     COMMAND "${CMAKE_C_COMPILER}" -fPIC "-DPOLLAB_INTERPRETER=\"${CMAKE_MATCH_1}\""
                             -c "${CMAKE_CURRENT_SOURCE_DIR}/interpreter.c"
                             -o "${built_home}/interpreter.o")
  target_sources(mpi_wrappers PRIVATE "${built_home}/interpreter.o")
  install(FILES "${built_home}/interpreter.o" DESTINATION ${home})
endif()
if(POLLAB_SANITIZE)
  set(sanitizer_flags -fsanitize=${POLLAB_SANITIZE})
endif()

function(pollab_wrapper name variable compiler)
  set(wrapper "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}")
  configure_file(wrapper.in "${wrapper}" @ONLY)
  install(PROGRAMS "${wrapper}" DESTINATION bin)
endfunction()

set(is_fortran false)
pollab_wrapper(pollab-mpicc POLLAB_CC "${CMAKE_C_COMPILER}")
pollab_wrapper(pollab-mpicxx POLLAB_CXX "${CMAKE_CXX_COMPILER}")
if(TARGET mpi_fortran)
  set(is_fortran true)
  pollab_wrapper(pollab-mpifort POLLAB_FC "${POLLAB_FORTRAN_COMPILER}")
  add_dependencies(mpi_wrappers mpi_fortran)
endif()

# Under the names that builds ask pkg-config for. Meson asks for Open MPI's.
foreach(name pollab-mpi mpi mpi-c mpi-cxx mpich ompi ompi-c ompi-cxx)
  configure_file(mpi.pc.in "${built_home}/pkgconfig/${name}.pc" @ONLY)
endforeach()
install(DIRECTORY "${built_home}/pkgconfig" DESTINATION ${home})

# It is loaded into every process of a rank's script, so no sanitizer may come with it.
add_custom_command(OUTPUT "${built_home}/loader_audit.so" DEPENDS loader_audit.c VERBATIM
                   COMMAND "${CMAKE_C_COMPILER}" -O2 -fPIC -shared
                           "${CMAKE_CURRENT_SOURCE_DIR}/loader_audit.c"
                           -o "${built_home}/loader_audit.so")
target_sources(mpi_wrappers PRIVATE "${built_home}/loader_audit.so")
install(FILES "${built_home}/loader_audit.so" DESTINATION ${home})
