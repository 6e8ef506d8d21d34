pollab_library(sweep PUBLIC pollab::results
               PRIVATE headers::boost headers::fmt pollab::launch pollab::mpi_run pollab::replay
                       $<TARGET_NAME_IF_EXISTS:pollab::mpi_simulated>)
set_source_files_properties(program.cpp PROPERTIES COMPILE_DEFINITIONS
                            POLLAB_RANKS_CAN_SHARE_PROCESS=$<TARGET_EXISTS:pollab::mpi_simulated>)
