// What a library that was built with `pollab device-flags` calls at each basic block, when it runs
// anywhere but on the simulated device. There, a preloaded definition comes first.
void __sanitizer_cov_trace_pc(void) {}  // NOLINT(bugprone-reserved-identifier)
