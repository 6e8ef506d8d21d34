"""What `compare` decides."""
import json
import os
import re
import statistics

from support import PINGPONG, TWO_VARIANTS, CliTest, column, settings


class Comparing(CliTest):
    def compared(self, *arguments, **options):
        return json.loads(self.pollab("compare", *arguments, "--format", "json", **options).stdout)

    def test_a_variant_like_the_first_shows_no_clear_difference(self):
        path = self.write(PINGPONG + "[[variant]]\nname = 'a'\n[[variant]]\nname = 'b'\n")
        for repetitions in (1, 3):
            rows = self.rows(path, *settings(repetitions=repetitions), command="compare")
            self.assertEqual(column(rows, "ratio"), ["1.000000"] * 2)
            self.assertEqual(column(rows, "verdict"), ["baseline", "no clear difference"])

    def test_says_when_no_ring_was_earned(self):
        path = self.write(PINGPONG)
        self.assertIn("no ring was polled", self.pollab("compare", path).stderr)
        for keys in {"workload__warmup": 300}, {"engine__fast_path": "off"}:
            self.assertNotIn("no ring", self.pollab("compare", path, *settings(**keys)).stderr)

    def test_says_when_a_ring_was_opened_in_the_timed_region(self):
        arguments = ["run", self.write(PINGPONG), *settings(workload__iterations=400)]
        self.assertIn("rings were opened inside the timed region (first in default at ranks=2)",
                      self.pollab(*arguments).stderr)
        self.assertEqual(self.pollab(*arguments, "--quiet", *settings(workload__warmup=300)).stderr,
                         "")

    def test_the_table_has_ratios_memory_a_plot_the_crossover_and_its_costs(self):
        text = self.pollab("compare", self.write(PINGPONG + TWO_VARIANTS), *settings(
            engine__idle_rings=[0, 4096], platform__completion_cost="55ns")).stdout
        for phrase in ["ratio", "pinned MiB/rank", "a send-recv  b full",
                       "full falls behind send-recv between engine.idle_rings=0 and 4096",
                       "platform.completion_cost = 55 ns (set by you)"]:
            self.assertIn(phrase, text)
        self.assertRegex(text, r"platform.probe_scale = \S+ \((assumed|fitted) in edr: ")

    def test_the_gate_fails_only_past_its_margin(self):
        arguments = ["compare", self.write(PINGPONG + TWO_VARIANTS), "--fail-if-slower"]
        many_rings = settings(engine__idle_rings=4096)
        self.pollab(*arguments, "5%")
        self.pollab(*arguments, "10000%", *many_rings)
        failed = self.pollab(*arguments, "5%", *many_rings, status=1)
        self.assertRegex(failed.stderr, r"full at ranks=2 is [\d.]+% slower than send-recv")
        self.assert_refused([*arguments, "0.05"], "5%")
        self.assert_refused([*arguments, "5%", "--variant", "full"], "second")

    def test_the_gate_fails_a_variant_that_is_infeasible_or_hangs(self):
        gate = ["compare", self.write(PINGPONG + TWO_VARIANTS), "--fail-if-slower", "1000%"]
        done = self.pollab(*gate, *settings(ranks=4, platform__max_queue_pairs=2), status=1)
        self.assertIn("full at ranks=4 fails the gate, since it is infeasible", done.stderr)
        self.pollab(*gate, *settings(platform__node_memory="1KiB"), status=1)

        self.write(PINGPONG + TWO_VARIANTS + 'engine.polling = "waited"\n')
        done = self.pollab(*gate, *settings(ranks=3, workload__pattern="wrong-wait"), status=1)
        self.assertIn("full at ranks=3 fails the gate, with the status hang", done.stderr)

    def test_a_gate_with_nothing_to_judge_is_refused(self):
        path = self.write(PINGPONG + TWO_VARIANTS + "[[rule]]\nwhen.variant = 'full'\nskip = true")
        self.assert_refused(["compare", path, "--fail-if-slower", "5%"], "nothing to judge")

    def test_only_the_points_of_an_unsafe_strategy_are_labelled(self):
        done = self.pollab("compare", self.write(PINGPONG + TWO_VARIANTS), "--out", "out",
                           *settings(engine__polling="[targeted, waited]", ranks=[2, 4]))
        lines = re.findall(r"^ +\d+ +(targeted|waited) +full( \(unsafe\))?", done.stdout, re.M)
        self.assertEqual(sorted(lines), 2 * [("targeted", "")] + 2 * [("waited", " (unsafe)")])
        _, safe, unsafe = re.split(r"With engine.polling=\w+:", done.stdout.split("Standings")[0])
        self.assertNotIn("unsafe", safe)
        self.assertIn("full (unsafe) is fastest", unsafe)

        self.pollab("report", "out")
        page = (self.folder / "out/report.html").read_text()
        self.assertEqual(page.count('"label":"full (unsafe)"'), 2)

    def test_an_infeasible_point_never_wins(self):
        path = self.write(PINGPONG + TWO_VARIANTS + 'engine.polling = "targeted"\n')
        shape = settings(ranks=32, platform__ranks_per_node=16)
        roomy = self.compared(path, *shape)["rows"]
        self.assertEqual(column(roomy, "winner"), [False, True])
        self.assertEqual(roomy[1]["queue_pairs_per_node"], 16 * 16)
        for limit in ("platform.max_queue_pairs=255",
                      f"platform.node_memory={int(roomy[1]['pinned_mib_per_node']) - 1}MiB"):
            rows = self.compared(path, *shape, "--set", limit)["rows"]
            self.assertEqual(column(rows, "winner"), [True, False])
            self.assertEqual(rows[1]["verdict"], "infeasible")
            self.assertIn(limit.split("=")[0], rows[1]["note"])

    def test_an_infeasible_baseline_beats_nobody(self):
        arguments = [self.write(PINGPONG + TWO_VARIANTS), "--variant", "full", "--variant",
                     "send-recv", *settings(ranks=4, platform__max_queue_pairs=2)]
        self.assertEqual(column(self.compared(*arguments)["rows"], "verdict"),
                         ["infeasible", "not compared"])
        done = self.pollab("compare", *arguments, "--fail-if-slower", "1%")
        self.assertIn("the gate passes over send-recv at ranks=4", done.stderr)

    def test_no_variant_is_called_fastest_without_a_rival(self):
        scenario = PINGPONG.replace("ranks = 2", "ranks = [2, 1024]") + TWO_VARIANTS
        done = self.pollab("compare", self.write(scenario), "--shard", "2/2")
        self.assertNotIn("fastest", done.stdout)
        self.assertIn("these are 2 of the sweep's 4 runs", done.stderr)
        self.write(scenario + "[[rule]]\nwhen.variant = 'send-recv'\n"
                   "above.ranks = 2\nskip = true\n")
        self.assertIn("At ranks=1024, only full ran.", self.pollab("compare", "study.toml").stdout)

    def test_a_variant_that_keeps_a_swept_key_is_named_with_it(self):
        path = self.write(PINGPONG.replace("ranks = 2", "ranks = [64, 1024]") + TWO_VARIANTS
                          + "ranks = 2\n")
        self.assertIn("full (held at ranks=2) is fastest", self.pollab("compare", path).stdout)

    def test_costs_are_those_of_the_crossover(self):
        rings = settings(engine__idle_rings=[0, 4096], engine__ring_layout="staggered")
        text = self.pollab("compare", self.write(PINGPONG + TWO_VARIANTS), *rings).stdout
        self.assertEqual(re.findall(r"platform.(\w+)_probe_curve", text), ["staggered"])
        self.write(PINGPONG + "[[variant]]\nname = 'a'\nengine.polling = ['full', 'targeted']\n")
        text = self.pollab("compare", "study.toml", *rings, *settings(
            engine__fast_path="always", workload__iterations=400, tolerance=0)).stdout
        self.assertIn("Crossover", text)
        self.assertNotIn("rests on", text)

    def test_one_noisy_run_decides_nothing(self):
        arguments = [self.write(PINGPONG + TWO_VARIANTS), *settings(platform__noise_duration="9us")]
        self.assertIn("repetitions=5", self.pollab("compare", *arguments).stdout)
        arguments += settings(repetitions=1)
        self.assertEqual(self.compared(*arguments)["rows"][1]["verdict"], "no clear difference")
        self.assert_refused(["compare", *arguments, "--fail-if-slower", "5%"], "noise")

    def test_the_interval_of_one_ping_pong_covers_the_mean_of_many(self):
        for iterations in (16, 32, 100):
            done = self.pollab("run", self.write(PINGPONG), *settings(
                seed=list(range(1, 101)), engine__fast_path="always", engine__idle_rings=256,
                workload__iterations=iterations))
            found = [tuple(map(float, figures)) for figures in
                     re.findall(r"([\d.]+) +([\d.]+)\.\.([\d.]+)", done.stdout)]
            mean = statistics.mean(time for time, _, _ in found)
            self.assertGreaterEqual(sum(low <= mean <= high for _, low, high in found), 90)

    def test_a_progress_thread_without_a_core_is_noted(self):
        one_core = {min(os.sched_getaffinity(0))}
        arguments = ["run", self.write(PINGPONG.replace("pingpong", "allreduce")), "--backend",
                     "shm", *settings(ranks=1, engine__progress_thread="[off, polling]")]
        done = self.pollab(*arguments, preexec_fn=lambda: os.sched_setaffinity(0, one_core))
        self.assertRegex(done.stderr, r"too few cores \(first in .*progress_thread=polling\)")

    def test_the_six_times_of_a_real_run_add_up(self):
        [row] = self.rows(self.write(PINGPONG), "--backend", "shm", *settings(
            engine__fast_path="always", engine__idle_rings=1024, workload__iterations=200))
        parts = ("polling", "matching", "copying", "posting", "computing", "sleeping")
        self.assertAlmostEqual(sum(float(row[f"{part}_us"]) for part in parts),
                               float(row["rank_time_us"]), places=4)

    def test_a_hung_variant_is_labelled_and_stands_last(self):
        path = self.write(PINGPONG + "[[variant]]\nname = 'old'\nengine.polling = 'waited'\n"
                          "[[variant]]\nname = 'new'\nengine.polling = 'targeted'\n")
        arguments = [path, *settings(ranks=3, engine__fast_path="always",
                                     workload__pattern="[pingpong, wrong-wait]")]
        standings = self.compared(*arguments, status=1)["standings"]
        self.assertEqual([(line["variant"], line["failed"]) for line in standings],
                         [("new", 0), ("old (unsafe)", 1)])
        self.assertIn("worst_percent", self.pollab("compare", *arguments, status=1).stdout)

    def test_sensitivity_moves_the_crossover_with_the_cost_of_a_probe(self):
        report = self.compared(
            self.write(PINGPONG + TWO_VARIANTS), "--sensitivity", "--cost", "platform.probe_scale",
            "--cost", "platform.time_slice",
            # Steps of less than two, so that a point lies clear between the two crossovers.
            *settings(engine__idle_rings=[0, 30, 45, 70, 100, 150, 1024], workload__iterations=100,
                      tolerance=0))
        halved, doubled, *idle = report["sensitivity"]
        for trial, moves_up in ((halved, True), (doubled, False)):
            places = re.findall(r"between (\d+) and (\d+) \(([\d.]+) by interpolation\)",
                                trial["crossovers"])
            for low, high, estimate in places:
                self.assertTrue(int(low) <= float(estimate) <= int(high))
            before, after = (float(estimate) for _, _, estimate in places)
            self.assertEqual(after > before, moves_up)
        self.assertIn("change", (halved["winners"], doubled["winners"]))
        self.assertEqual([(trial["has_effect"], trial["winners"]) for trial in idle],
                         [(False, "survive")] * 2)

    def test_sensitivity_passes_over_measured_costs(self):
        path = self.write(PINGPONG + TWO_VARIANTS)
        self.write('version = 1\nbase = "edr"\n[parameters]\n'
                   'match_cost = { value = "15 ns", origin = "measured" }\n'
                   'post_cost = { value = "80 ns", origin = "fitted" }\n'
                   'packet_cost = { value = "20 ns", origin = "assumed" }\n', "mine.toml")
        costs = column(self.rows(path, "--sensitivity", *settings(platform__profile="mine.toml"),
                                 command="compare"), "cost")
        self.assertEqual([costs.count(f"platform.{name}_cost")
                          for name in ("match", "post", "packet")], [0, 2, 2])

    def test_a_run_far_outside_the_calibrated_range_says_so(self):
        self.write('version = 1\nbase = "edr"\ncalibrated_ranks = 2\n[parameters]\n', "mine.toml")
        arguments = ["run", self.write(PINGPONG), *settings(platform__profile="mine.toml")]
        self.assertNotIn("calibrated", self.pollab(*arguments, *settings(ranks=8)).stderr)
        self.assertIn("ranks=9 is far outside the calibrated range",
                      self.pollab(*arguments, *settings(ranks=9)).stderr)

    def test_a_profile_keeps_the_range_of_its_base_even_if_that_is_zero_bytes(self):
        self.write('version = 1\nbase = "sdr"\n[parameters]\n', "mine.toml")
        arguments = ["run", self.write(PINGPONG), *settings(platform__profile="mine.toml")]
        self.assertNotIn("calibrated", self.pollab(*arguments).stderr)
        self.assertIn("workload.bytes=4096 is far outside",
                      self.pollab(*arguments, *settings(workload__bytes=4096)).stderr)
