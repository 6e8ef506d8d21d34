pollab_library(shm PUBLIC pollab::launch)
