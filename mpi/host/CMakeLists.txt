pollab_library(mpi_host PUBLIC pollab::job)
