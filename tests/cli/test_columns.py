"""Every column stays within what its definition allows, on seeded random points."""
# labels: release-only
import json
import random

from support import PINGPONG, CliTest, column, settings

CHOICES = {
    "workload.pattern": ["pingpong", "pingpong", "pingpong-all", "bandwidth", "halo", "allreduce",
                         "alltoall", "barrier", "bcast", "incast", "wrong-wait", "late-sender",
                         "overlap", "probe-loop", "phases"],
    "workload.bytes": [0, 8, 5000, 40000],
    "workload.iterations": [1, 5, 16],
    "workload.warmup": [0, 3],
    "workload.window": [1, 6],
    "workload.pause_passes": [0, 4, 64],
    "workload.receive": ["named", "any-source", "probe"],
    "workload.replies": [False, True],
    "workload.delay": ["30 us"],
    "engine.polling": ["full", "targeted", "targeted-sweep", "doorbell", "write-imm", "hot-set",
                       "auto"],
    "engine.fast_path": ["off", "always", "adaptive"],
    "engine.ring_threshold": [3],
    "engine.ring_slots": [2, 16],
    "engine.idle_rings": [0, 512],
    "engine.wait": ["spin", "yield", "sleep", "block", "spin-then-block"],
    "engine.progress_thread": ["off", "polling", "interrupt"],
}
SIMULATED = {
    "ranks": [3, 4, 7],
    "platform.ranks_per_node": [1, 2],
    "platform.cores_per_node": [0, 0, 1, 3],
    "platform.time_slice": ["20 us"],
    "platform.noise_duration": ["0 us", "50 us"],
}
REAL = {"ranks": [2], "workload.pattern": ["pingpong", "bandwidth", "allreduce", "overlap"],
        "workload.iterations": [1, 3], "engine.idle_rings": [0, 64]}
SIX_TIMES = ("polling", "matching", "copying", "posting", "computing", "sleeping")
# Differences of two times, which have no sign by definition.
SIGNED = ("wake_latency_us", "overlap_fraction")
TEXTS = ("variant", "status", "feasible", "note")


class ColumnsTest(CliTest):
    def check_random_points(self, choices, count, *options):
        dice = random.Random(1)
        points = [{key: dice.choice(values) for key, values in choices.items()}
                  for _ in range(count)]
        path = self.write("".join(
            f"[[variant]]\nname = 'v{number}'\n"
            + "".join(f"{key} = {json.dumps(value)}\n" for key, value in point.items())
            for number, point in enumerate(points)))
        rows = self.rows(path, "--quiet", *options)
        self.assertEqual(len(rows), count)
        for point, row in zip(points, rows):
            with self.subTest(point):
                self.check_row(point, {name: float(text) for name, text in row.items()
                                       if text and name not in TEXTS})

    def check_row(self, point, row):
        for name, value in row.items():
            if name not in SIGNED:
                self.assertTrue(0 <= value < 1e12, f"{name} is {value}")
        threads = 1 if point["engine.progress_thread"] == "off" else 2
        rounding = 1e-5
        self.assertLessEqual(row["cpu_busy_fraction"], threads)
        self.assertAlmostEqual(row["cpu_busy_us"], row["cpu_busy_fraction"] * row["rank_time_us"],
                               delta=rounding * (1 + row["rank_time_us"]))
        self.assertAlmostEqual(sum(row[f"{part}_us"] for part in SIX_TIMES), row["rank_time_us"],
                               delta=rounding)
        self.assertGreater(row["time_us"], 0)
        self.assertGreater(row["p99_us"], 0)

        self.assertLessEqual(row["empty_ring_probes"], row["ring_probes"])
        self.assertLessEqual(row["flow_control_messages"], row["control_messages"])
        self.assertLessEqual(row["rendezvous_messages"], row["messages"])
        self.assertEqual(row["ring_messages"] + row["send_recv_messages"] + row["self_messages"],
                         row["messages"])
        self.assertLessEqual(
            sum(row[f"fallback_{why}"] for why in ("no_ring", "ring_full", "too_big")),
            row["send_recv_messages"])
        if point["engine.fast_path"] == "off":
            self.assertEqual(row["ring_messages"] + row["ring_probes"], 0)
        if point["engine.fast_path"] != "adaptive":
            self.assertEqual(row["rings_opened"], 0)

        self.assertTrue(1 <= row["ranks_per_node"] <= row["ranks"])
        self.assertLess(row["queue_pairs_per_rank"], row["ranks"])
        for figure in ("pinned_mib", "queue_pairs"):
            rank, node = row[f"{figure}_per_rank"], row[f"{figure}_per_node"]
            self.assertTrue(rank <= node <= rank * row["ranks_per_node"] + rounding, figure)
        parts = [row.get(f"pinned_{part}_mib", 0)
                 for part in ("rings", "buffers", "queue_pairs", "registrations")]
        self.assertAlmostEqual(sum(parts), row["pinned_mib_per_rank"], places=4)
        if point["engine.fast_path"] == "off":
            self.assertEqual(row["pinned_rings_mib"], 0)
        if "fairness" in row:
            self.assertTrue(1 / (row["ranks"] - 1) - rounding <= row["fairness"] <= 1)
        if "overlap_fraction" in row:
            self.assertLessEqual(row["overlap_fraction"], 1)
            self.assertGreaterEqual(row["time_us"], row["compute_us"])

    def test_simulated(self):
        self.check_random_points(CHOICES | SIMULATED, 250)

    def test_real(self):
        self.check_random_points(CHOICES | REAL, 12, "--backend", "shm")

    def test_untimed_pauses_add_no_cpu_time_of_a_polling_thread(self):
        rows = self.rows(self.write(PINGPONG), *settings(
            engine__fast_path="always", engine__idle_rings=4096, engine__progress_thread="polling",
            platform__cores_per_node=[0, 1], workload__pause_passes=[0, 4, 64]))
        self.assertEqual(len(rows), 6)
        # The application holds the lock while it waits, so only one thread runs at a time.
        for fraction in column(rows, "cpu_busy_fraction"):
            self.assertAlmostEqual(float(fraction), 1, delta=0.02)

    def test_a_swept_duration_is_also_a_number_in_a_later_column(self):
        path = self.write(PINGPONG.replace("pingpong", "late-sender") + """\
delay = ["500 ns", "2 ms"]
[[variant]]
name = "swept"
[[variant]]
name = "held"
workload.delay = "3 us"
""")
        for command in ("run", "compare"):
            rows = self.rows(path, command=command)
            self.assertEqual(column(rows, "workload.delay"), ["500 ns", "3 us", "2 ms", "3 us"])
            names = list(rows[0])
            self.assertEqual(names[names.index("pinned_rings_mib") - 1], "workload.delay_us")
            self.assertEqual([float(text) for text in column(rows, "workload.delay_us")],
                             [0.5, 3, 2000, 3])
        rows = json.loads(self.pollab("run", path, "--format", "json").stdout)
        self.assertEqual(rows[0]["workload.delay_us"], 0.5)
