pollab_library(sweep PUBLIC pollab::results
               PRIVATE headers::fmt pollab::launch pollab::shm
                       $<TARGET_NAME_IF_EXISTS:pollab::sim> $<TARGET_NAME_IF_EXISTS:pollab::verbs>)
if(TARGET pollab::sim)
  target_compile_definitions(pollab_sweep PRIVATE POLLAB_LINKS_SIM)
endif()
