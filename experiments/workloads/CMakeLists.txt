pollab_library(workloads PUBLIC pollab::job PRIVATE headers::boost)
