pollab_library(workloads PUBLIC pollab::job)
