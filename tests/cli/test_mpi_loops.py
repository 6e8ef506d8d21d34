"""A program's own loops of tests and probes in the simulator, through tests/mpi/loops.c."""
# labels: release-only
import typing

from mpi_support import PROGRAMS, MpiTest, build
from support import parse_csv, settings

WAITING_STEPS = ("iprobe", "wildcard", "test", "testall", "testany", "testsome", "alternate", "nap",
                 "wtime")
REMEDY = "platform.literal_tests=0"
SHARE = 4000
SHARED_THREADS = ({"engine__progress_thread": "polling"}, {"engine__progress_thread": "interrupt"},
                  {"platform__ranks_per_node": 3, "platform__cores_per_node": 1})


class Run(typing.NamedTuple):
    seconds: list
    steps: list
    row: dict
    skipped: int
    warned: bool


class LoopTest(MpiTest):
    def start(self, arguments, ranks=3, status=0, **keys):
        keys = {"platform__compute_scale": 0, "platform__literal_tests": SHARE * (ranks - 1),
                **keys}
        return self.execute(ranks, build(PROGRAMS / "loops.c", "-O2"), *arguments.split(),
                            options=("--format", "csv", *settings(**keys)), status=status)

    def loop(self, arguments, **keys):
        done = self.start(arguments, **keys)
        [row] = parse_csv(done.stdout)
        printed = [line.split() for line in done.stderr.splitlines() if line[0].isdigit()]
        return Run([float(words[0]) for words in printed], [int(words[1]) for words in printed],
                   row, int(row.pop("skipped_tests")), REMEDY in done.stderr)

    def both(self, arguments, **keys):
        """The run with stretched calls, and the one that makes every call."""
        stretched = self.loop(arguments, **keys)
        literal = self.loop(arguments, platform__literal_tests=0, **keys)
        self.assertEqual((literal.skipped, literal.warned), (0, False))
        self.assertTrue(stretched.warned)
        self.assertLess(stretched.steps[0], literal.steps[0])
        return stretched, literal

    def assert_untouched(self, run, steps):
        self.assertEqual((run.steps, run.skipped, run.warned), ([steps], 0, False))


class HangTest(LoopTest):
    def assert_times_out(self, arguments, **keys):
        done = self.start(arguments, status=1, **keys)
        self.assertRegex(done.stderr, f"(?s)hang: timeout: rank .* 30 s .*tag 42.*{REMEDY}")

    def test_every_kind_of_loop_reaches_the_default_timeout(self):
        for step in WAITING_STEPS:
            with self.subTest(step=step):
                self.assert_times_out(f"{step} never")

    def test_a_timeout_within_the_share_needs_no_stretch(self):
        for step in ("iprobe", "nap"):
            done = self.start(f"{step} never", status=1, engine__stall_timeout="20us")
            self.assertRegex(done.stderr, "(?s)hang: timeout.*rank 1.*tag 42")
            self.assertNotIn(REMEDY, done.stderr)

    def test_a_loop_among_many_ranks_or_disturbed_ones_reaches_the_timeout(self):
        self.assert_times_out("test never", ranks=40)
        for keys in (*SHARED_THREADS, {"engine__wait": "block"},
                     {"engine__wait": "sleep", "platform__noise_duration": "10us"}):
            with self.subTest(**keys):
                self.assert_times_out("test never", **keys)

    def test_the_timeout_runs_from_the_last_delivery_anywhere(self):
        self.assertEqual(len(self.loop("test late 29 29").seconds), 2)
        self.assert_times_out("test late 1 31")
        self.assertEqual(len(self.loop("test turns 20 29").seconds), 1)
        self.assert_times_out("test turns 1 31")


class LateSenderTest(LoopTest):
    def test_times_and_counters_are_those_of_making_every_call(self):
        for step in WAITING_STEPS:
            with self.subTest(step=step):
                late = 0.1 if step == "nap" else 0.002
                stretched, literal = self.both(f"{step} late {late} {late / 3}")
                self.assertEqual((stretched.seconds, stretched.row), (literal.seconds, literal.row))

    def test_and_so_under_every_safe_strategy_and_on_every_path(self):
        cases = [{"engine__polling": name, "engine__fast_path": "always"} for name in (
            "full", "targeted", "targeted-sweep", "doorbell", "write-imm", "hot-set", "auto")]
        for keys in (*cases, {"platform__ranks_per_node": 3}, {"platform__network": "flow"}):
            with self.subTest(**keys):
                stretched, literal = self.both("alternate late 0.002", **keys)
                self.assertEqual((stretched.seconds, stretched.row), (literal.seconds, literal.row))

    def test_the_calls_made_and_skipped_add_up(self):
        stretched, literal = self.both("iprobe late 0.002", ranks=2)
        self.assertEqual(stretched.steps[0] + stretched.skipped, literal.steps[0])

    def test_a_long_wait_takes_few_calls(self):
        for keys in ({}, {"platform__noise_duration": "10us"}):
            with self.subTest(**keys):
                run = self.loop("test late 10", ranks=8, **keys)
                self.assertAlmostEqual(run.seconds[0], 10, delta=0.1)
                self.assertLess(run.steps[0], 10 * SHARE)

    def test_a_loop_that_begins_to_sleep_is_no_longer_charged_as_spinning(self):
        busy = [float(run.row["cpu_busy_fraction"]) for run in self.both("tire late 0.1")]
        self.assertAlmostEqual(*busy, delta=0.001)

    def test_a_loop_that_times_each_call_is_stretched(self):
        self.assertLess(self.loop("timed late 1").steps[0], 10 * SHARE)

    def test_later_waits_take_fewer(self):
        run = self.loop("test late 1 1 1", platform__literal_tests=80000)
        self.assertLess(run.steps[2], run.steps[0] / 2)

    def test_a_rank_that_shares_its_core_or_lock_makes_every_call(self):
        for keys in SHARED_THREADS:
            with self.subTest(**keys):
                run = self.loop("test late 0.001", platform__literal_tests=1, **keys)
                self.assertEqual((run.skipped, run.warned), (0, False))


class BoundedLoopTest(LoopTest):
    def test_a_count_within_the_ranks_share_is_left_alone(self):
        self.assert_untouched(self.loop(f"iprobe count {SHARE}"), SHARE)

    def test_a_count_that_would_look_like_a_hang_is_made_in_full(self):
        arguments = f"iprobe count {3 * SHARE}"
        for keys in ({}, {"engine__wait": "block"}, {"platform__network": "flow"}, *SHARED_THREADS):
            with self.subTest(**keys):
                run = self.loop(arguments, **keys)
                self.assert_untouched(run, 3 * SHARE)
                self.assertEqual(run, self.loop(arguments, platform__literal_tests=0, **keys))

    def test_and_so_is_one_that_another_rank_comes_to_wait_for_later(self):
        run = self.loop(f"iprobe unanswered 1 {3 * SHARE}")
        self.assertEqual((run.steps, run.warned), ([3 * SHARE], True))
        self.assertAlmostEqual(float(run.row["time_us"]), 1e6, delta=1.1e4)

    def test_a_count_beyond_the_budget_gives_no_number_but_the_remedy(self):
        self.assertRegex(self.start(f"iprobe count {5 * SHARE}", status=1).stderr,
                         f"may be a counted loop.*{REMEDY}")
        for keys in ({"platform__literal_tests": 0}, {"platform__literal_polling": "true"}):
            self.assert_untouched(self.loop(f"iprobe count {5 * SHARE}", **keys), 5 * SHARE)

    def test_a_loop_that_works_between_its_tests_is_left_alone(self):
        for step, scale in [("work", 1), ("work", 0.001), ("self", 0)]:
            run = self.loop(f"{step} count {2 * SHARE}", ranks=2, platform__compute_scale=scale)
            self.assert_untouched(run, 2 * SHARE)

    def test_a_loop_that_watches_the_clock_ends_at_most_a_thousandth_late(self):
        for step, seconds, period in [("test", 5, 1), ("nap", 5, 1), ("iprobe", 0.05, 50)]:
            with self.subTest(step=step):
                run = self.loop(f"{step} clock {seconds} {period}")
                self.assertTrue(run.warned)
                self.assertGreaterEqual(run.seconds[0], seconds)
                self.assertLess(run.seconds[0], 1.0011 * seconds)

    def test_a_series_of_short_deadlines_keeps_its_time(self):
        stretched, literal = self.both("iprobe slices 1e-5 5000")
        self.assertAlmostEqual(stretched.seconds[0] / literal.seconds[0], 1, delta=0.002)

    def test_a_loop_that_gives_up_as_its_message_arrives_still_ends(self):
        [made] = self.loop("test late 0.002", ranks=2).steps
        run = self.loop(f"test impatient 0.002 {made - 2}", ranks=2)
        self.assertEqual(run.steps, [made - 2])
        self.assertGreater(float(run.row["time_us"]), 2000)
