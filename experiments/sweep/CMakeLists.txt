pollab_library(sweep PUBLIC pollab::results
               PRIVATE headers::fmt pollab::launch pollab::shm
                       $<TARGET_NAME_IF_EXISTS:pollab::sim> $<TARGET_NAME_IF_EXISTS:pollab::verbs>)
