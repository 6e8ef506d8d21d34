pollab_test(engine LINK pollab::scripted)
