# The modules use gfortran's way of taking a buffer of any type. Python writes them from the table.
find_program(POLLAB_FORTRAN_COMPILER gfortran DOC "The gfortran behind pollab-mpifort")
find_program(POLLAB_PYTHON python3)
if(NOT POLLAB_FORTRAN_COMPILER OR NOT POLLAB_PYTHON)
  message(STATUS "pollab-mpifort is left out: it needs gfortran and python3")
  return()
endif()

set(made "${CMAKE_CURRENT_BINARY_DIR}")
set(for_programs mpif.h mpi.mod mpi_f08.mod)
file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB inputs CONFIGURE_DEPENDS ../include/*.h ../table/*.py *.f90)
file(MAKE_DIRECTORY "${built_home}/fortran")
add_custom_command(OUTPUT bindings.c modules.o DEPENDS ${inputs} ${sources} VERBATIM
                   COMMAND "${POLLAB_PYTHON}" -B "${CMAKE_CURRENT_SOURCE_DIR}/../table/fortran.py" .
                   COMMAND "${POLLAB_FORTRAN_COMPILER}" -O1 -fPIC -ffree-line-length-none
                           -c modules.f90
                   COMMAND "${CMAKE_COMMAND}" -E copy ${for_programs} "${built_home}/fortran")

# An archive, so that each simulated rank has bindings that know its own MPI_IN_PLACE. They are
# hidden, since SimGrid's library has the same names and the loader looks there first.
add_library(mpi_fortran STATIC ${sources} "${made}/bindings.c" "${made}/modules.o")
set_target_properties(mpi_fortran PROPERTIES OUTPUT_NAME pollab-mpifort UNITY_BUILD OFF
                      ARCHIVE_OUTPUT_DIRECTORY "${built_home}" POSITION_INDEPENDENT_CODE ON
                      C_VISIBILITY_PRESET hidden INTERPROCEDURAL_OPTIMIZATION OFF)
pollab_generates(mpi_fortran bindings.c)
target_include_directories(mpi_fortran PRIVATE . ../include)
target_compile_options(mpi_fortran PRIVATE -Wno-unused-parameter -fno-sanitize=all)

install(TARGETS mpi_fortran ARCHIVE DESTINATION ${home})
install(DIRECTORY "${built_home}/fortran" DESTINATION ${home})
