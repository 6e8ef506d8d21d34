pollab_test(engine_units LINK pollab::engine)
