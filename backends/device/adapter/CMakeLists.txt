pollab_library(device_adapter PUBLIC pollab::cluster PRIVATE headers::fmt)
# It uses the names in verbs.h, and none of libibverbs' code.
target_include_directories(pollab_device_adapter SYSTEM PUBLIC "$<BUILD_INTERFACE:${VERBS_INCLUDE_DIR}>")
set_target_properties(pollab_device_adapter PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
