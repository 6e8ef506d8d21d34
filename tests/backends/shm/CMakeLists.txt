pollab_test(shm LABELS threads LINK pollab::shm)
