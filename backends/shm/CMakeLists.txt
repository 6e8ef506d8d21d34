pollab_library(shm PUBLIC pollab::launch PRIVATE pollab::files)
pollab_message_path(pollab_shm)
