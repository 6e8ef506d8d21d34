# The smallest case of each benchmark still runs. The unmap monitor is left to the guest, since a
# container may forbid its system call.
if(TARGET pollab-benchmarks)
  add_test(NAME benchmarks COMMAND pollab-benchmarks --benchmark_min_time=0.001
           "--benchmark_filter=(depth|entries|pending):16$|rings:8/|^[^/]+(/[a-z_]+)?/bytes:8|halo/ranks:64")
  set_tests_properties(benchmarks PROPERTIES LABELS release-only
                       FAIL_REGULAR_EXPRESSION "ERROR OCCURRED;Failed to match")
endif()
