pollab_library(mpi_simulated PUBLIC pollab::mpi_run pollab::sim
               PRIVATE pollab::cluster headers::boost headers::fmt ${CMAKE_DL_LIBS})
