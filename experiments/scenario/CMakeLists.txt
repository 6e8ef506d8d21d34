pollab_library(scenario PUBLIC pollab::registry pollab::workloads
               PRIVATE headers::boost headers::fmt headers::toml)
