pollab_test(registry LINK pollab::registry)
