pollab_library(shm PUBLIC pollab::launch PRIVATE pollab::files)
