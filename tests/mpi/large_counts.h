/* Declares MPI 4's forms with large counts, which mpi.h leaves out. */
#pragma once

#include <mpi.h>

#define POLLAB_TWINS(result, name, parameters)
#define POLLAB_UNSUPPORTED(result, name, parameters)
#define POLLAB_EXPORTED(symbol)
#define POLLAB_LARGE(name, served_by, parameters) int MPI_##name parameters;
#include <mpi_functions.h>
