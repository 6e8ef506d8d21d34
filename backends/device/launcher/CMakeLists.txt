pollab_library(device RECURSE PUBLIC pollab::device_simulation pollab::backend_entry
               PRIVATE pollab::launch pollab::sim pollab::simgrid pollab::files headers::boost headers::fmt
                       headers::pmix)
target_compile_definitions(pollab_device PRIVATE POLLAB_BLOCK_COUNTER="libpollab-blocks.so")

# Users' libraries link to it, so no sanitizer may come with it. Without a soname, they keep its path.
set(counter "${PROJECT_BINARY_DIR}/${device_home}/libpollab-blocks.so")
add_custom_command(OUTPUT "${counter}" DEPENDS block_counter.c VERBATIM
                   COMMAND "${CMAKE_COMMAND}" -E make_directory "${PROJECT_BINARY_DIR}/${device_home}"
                   COMMAND "${CMAKE_C_COMPILER}" -O2 -fPIC -shared
                           "${CMAKE_CURRENT_SOURCE_DIR}/block_counter.c" -o "${counter}")
add_custom_target(block_counter DEPENDS "${counter}")
add_dependencies(pollab_device block_counter)
install(FILES "${counter}" DESTINATION ${device_home})
