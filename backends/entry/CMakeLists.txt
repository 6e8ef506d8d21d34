pollab_library(backend_entry PUBLIC pollab::files pollab::job pollab::platform)
