pollab_test(files LINK pollab::files Threads::Threads)
