pollab_library(workloads RECURSE PUBLIC pollab::job PRIVATE pollab::files headers::boost headers::fmt)
