pollab_library(sweep PUBLIC pollab::results
               PRIVATE headers::fmt pollab::launch pollab::shm
                       $<TARGET_NAME_IF_EXISTS:pollab::sim> $<TARGET_NAME_IF_EXISTS:pollab::verbs>)
target_link_libraries(pollab_sweep PRIVATE pollab::mpi_run
                      $<TARGET_NAME_IF_EXISTS:pollab::mpi_simulated>)
