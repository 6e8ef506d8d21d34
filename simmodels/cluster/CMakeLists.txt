pollab_library(cluster PUBLIC pollab::platform headers::robin_map PRIVATE headers::boost headers::fmt)
# One translation unit lets the event loop inline the models.
set_target_properties(pollab_cluster PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
