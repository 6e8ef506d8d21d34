pollab_library(slurm PUBLIC pollab::results PRIVATE headers::boost headers::fmt)
