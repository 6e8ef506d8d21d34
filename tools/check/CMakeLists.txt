pollab_library(check PUBLIC pollab::scripted PRIVATE headers::fmt)
