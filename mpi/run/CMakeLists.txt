pollab_library(mpi_run PUBLIC pollab::mpi_host pollab::launch pollab::backend_entry)
target_compile_definitions(pollab_mpi_run PRIVATE POLLAB_MPI_HOME_FROM_BIN="${home_from_bin}")
