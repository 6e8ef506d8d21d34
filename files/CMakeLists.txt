pollab_library(files PUBLIC pollab::engine)
