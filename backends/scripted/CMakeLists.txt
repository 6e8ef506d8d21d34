pollab_library(scripted PUBLIC pollab::job PRIVATE headers::boost_context)
