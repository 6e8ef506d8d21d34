# labels: release-only
"""workload.working_set, for built-in workloads and for programs."""
import json

from mpi_support import FREE_COMPUTATION, MpiTest, build
from support import PINGPONG, ROOT, SCENARIOS, settings

# From 1 MiB on, a call costs 2 us more, and a probe 40 ns.
COLD = settings(platform__cold_call_curve="512:0 1024:2000", engine__fast_path="always",
                platform__cold_probe_curve="512:0 1024:40", engine__idle_rings=999)
WORKING_SET = settings(workload__working_set="8 MiB")
COLD_PASS_US = 2 + 1000 * 0.04
WARM_NOTE = "assumes warm caches"


class WorkloadTest(MpiTest):
    def added_us(self, pattern, *options):
        warm, cold = self.rows(self.write(PINGPONG), *COLD, *options, *settings(
            workload__pattern=pattern, workload__working_set="[0,8388608]"))
        return float(cold["time_us"]) - float(warm["time_us"])

    def test_a_late_receive_pays_for_the_rings_that_its_strategy_polls(self):
        for polling, added_us in (("full", COLD_PASS_US), ("targeted", 2 + 2 / 3 + 0.04),
                                  ("doorbell", 2 + 1000 * 0.04 / 64)):
            self.assertAlmostEqual(
                self.added_us("late-receiver", *settings(engine__polling=polling)), added_us,
                delta=0.01, msg=polling)

    def test_a_short_computation_evicts_nothing(self):
        self.assertEqual(self.added_us("late-receiver", *settings(workload__compute="100us")), 0)

    def test_rounds_and_ping_pongs_compute_outside_their_times(self):
        for pattern in ("halo", "phases", "allreduce", "alltoall", "barrier", "bcast", "pingpong",
                        "pingpong-all"):
            added_us = self.added_us(pattern, *settings(engine__polling="targeted"))
            self.assertTrue(0.9 < added_us < 2.9, f"{pattern}: {added_us}")

    def test_a_workload_that_does_not_compute_is_left_alone_and_says_so(self):
        for pattern in ("bandwidth", "incast", "late-sender"):
            self.assertEqual(self.added_us(pattern, *settings(workload__pause_passes=1000)), 0)
            done = self.pollab("run", "study.toml", *WORKING_SET,
                               *settings(workload__pattern=pattern))
            self.assertIn("workload.working_set has no effect", done.stderr)

    def test_a_run_that_computes_without_the_key_says_so(self):
        def notes(pattern, *options):
            return self.pollab("run", self.write(PINGPONG), *options,
                               *settings(workload__pattern=pattern)).stderr
        for pattern in ("overlap", "probe-loop", "late-receiver"):
            self.assertIn(WARM_NOTE, notes(pattern))
        self.assertNotIn(WARM_NOTE, notes("pingpong"))
        self.assertNotIn(WARM_NOTE, notes("overlap", *WORKING_SET))
        self.assertNotIn(WARM_NOTE, notes("overlap", *settings(workload__working_set=0)))

    def test_a_profile_without_the_costs_is_not_warm_in_silence(self):
        profile = ROOT / "simmodels/profiles/version-1/edr.toml"
        done = self.pollab("run", SCENARIOS / "cold-caches.toml",
                           *settings(platform__profile=profile, repetitions=1))
        self.assertIn("gives cold caches no cost", done.stderr)

    def test_probes_that_were_measured_cold_are_not_charged_twice(self):
        self.write(json.dumps({
            "version": 2, "machine": "shm on node7", "pollers": 2, "empty_pass_ns": 8,
            "system_call_ns": 250, "copy_gb_s": 20, "reduce_gb_s": 10, "touch_gb_s": 4,
            "probe_curves": {"aligned_probe_curve": [
                {"members": 6, "warm_ns": 5, "after_computation_ns": 45}]},
            "cold_costs": [{"touched_bytes": 3 << 20, "call_ns": 2000, "probe_ns": 40}],
            "observations": [{"series": "shm ring latency", "benchmark": "latency", "bytes": 8,
                              "measured": 0.3, "setup": {"ranks_per_node": 2, "rings": True,
                                                         "idle_rings": 0, "blocking": False}}]}),
                   "readings.json")
        times = []
        for probes in ("warm", "after-computation"):
            self.pollab("calibrate", "--readings", "readings.json", "--probes", probes,
                        "--out", "my.toml")
            row, = self.rows(self.write(PINGPONG), *WORKING_SET, *settings(
                workload__pattern="late-receiver", platform__profile="my.toml",
                engine__fast_path="always", engine__idle_rings=999))
            times.append(float(row["time_us"]))
        self.assertAlmostEqual(times[0], 2 + 45, delta=0.5)
        self.assertAlmostEqual(times[1], times[0], delta=0.05)


class ProgramTest(MpiTest):
    def probe_after(self, how, *options, **others):
        """What the first probe takes beyond the second, and the notes."""
        done = self.execute(2, build(ROOT / "tests/cli/probe_after_work.c"), how,
                            options=(*COLD, *options), **others)
        first_us, second_us = map(float, done.stdout.split())
        return first_us - second_us, done.stderr

    def test_measured_computation_evicts(self):
        self.assertGreater(self.probe_after("work", *WORKING_SET)[0], 0.8 * COLD_PASS_US)
        self.assertIn(WARM_NOTE, self.probe_after("work")[1])

    def test_free_computation_evicts_nothing_but_waiting_on_the_clock_does(self):
        added_us, notes = self.probe_after("work", *WORKING_SET, *FREE_COMPUTATION)
        self.assertAlmostEqual(added_us, 0, delta=0.1)
        self.assertIn("evicts nothing", notes)
        self.assertAlmostEqual(self.probe_after("clock", *WORKING_SET, *FREE_COMPUTATION)[0],
                               COLD_PASS_US, delta=0.1)

    def test_the_calls_that_a_stretched_loop_leaves_out_compute_too(self):
        added_us, _ = self.probe_after("tests", *WORKING_SET, *settings(
            engine__polling="targeted", platform__literal_tests=1,
            platform__touch_bandwidth=0.05))
        self.assertGreater(added_us, 0.8 * (COLD_PASS_US - 2))

    def test_the_key_does_nothing_to_real_ranks_and_says_so(self):
        self.assertIn("has no effect", self.probe_after("clock", *WORKING_SET, backend="shm")[1])
