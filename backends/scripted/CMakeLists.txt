pollab_library(scripted PUBLIC pollab::job)
