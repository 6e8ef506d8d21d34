pollab_library(files PUBLIC pollab::engine PRIVATE headers::fmt headers::xxhash)
