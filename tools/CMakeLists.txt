add_subdirectory(check)
add_subdirectory(calibrate)
add_subdirectory(cli)
add_subdirectory(benchmarks)
