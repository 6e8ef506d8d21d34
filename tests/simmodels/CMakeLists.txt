pollab_test(platform LINK pollab::platform)
