pollab_library(backend_entry PUBLIC pollab::job pollab::platform)
