pollab_test(check LINK pollab::check)
