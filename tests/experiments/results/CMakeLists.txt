pollab_test(results LINK pollab::results)
