add_executable(launch_fixture fixture/main.cpp)
set_target_properties(launch_fixture PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
target_compile_options(launch_fixture PRIVATE -O0)
target_link_libraries(launch_fixture PRIVATE pollab::shm)

pollab_test(launch LINK pollab::shm)
target_compile_definitions(launch_test PRIVATE FIXTURE="$<TARGET_FILE:launch_fixture>")
add_dependencies(launch_test launch_fixture)

add_test(NAME launchers COMMAND /usr/bin/python3 -B "${CMAKE_CURRENT_SOURCE_DIR}/test_launchers.py")
set_tests_properties(launchers PROPERTIES LABELS release-only TIMEOUT 600
                     ENVIRONMENT "FIXTURE=$<TARGET_FILE:launch_fixture>")
