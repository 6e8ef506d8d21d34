pollab_library(mpi_simulated PUBLIC pollab::mpi_run pollab::sim PRIVATE ${CMAKE_DL_LIBS})
