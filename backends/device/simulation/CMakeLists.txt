pollab_library(device_simulation PUBLIC pollab::job pollab::platform pollab::device_adapter
               PRIVATE pollab::sim pollab::simgrid pollab::launch
                       headers::boost headers::fmt)
target_compile_definitions(pollab_device_simulation PRIVATE
                           POLLAB_DEVICE_LIBRARY_FROM_BIN="../${device_home}/libibverbs.so.1")
set_target_properties(pollab_device_simulation PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
add_dependencies(pollab_device_simulation device_library)
