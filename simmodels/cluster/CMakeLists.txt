pollab_library(cluster PUBLIC pollab::platform headers::robin_map
               PRIVATE headers::boost headers::fmt "${SIMGRID_LIBRARY}")
target_include_directories(pollab_cluster SYSTEM PRIVATE "${SIMGRID_INCLUDE_DIR}")
