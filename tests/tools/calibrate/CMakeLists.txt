pollab_test(calibrate LINK pollab::calibrate)
