# Compiled even where the other libraries are used through their headers: the C library's contexts
# make a system call in every switch.
find_library(POLLAB_boost_context_LIBRARY boost_context REQUIRED)
pollab_library(cluster PUBLIC pollab::platform headers::robin_map
               PRIVATE headers::boost headers::fmt "${POLLAB_boost_context_LIBRARY}")
# One translation unit lets the event loop inline the models.
set_target_properties(pollab_cluster PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
pollab_message_path(pollab_cluster)
