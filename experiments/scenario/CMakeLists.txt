pollab_library(scenario PUBLIC pollab::job pollab::platform pollab::workloads
               PRIVATE headers::boost headers::fmt headers::toml)
