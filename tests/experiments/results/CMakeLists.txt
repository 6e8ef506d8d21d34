pollab_test(results LINK pollab::report)
