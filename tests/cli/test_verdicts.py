"""What `compare` makes of the measure, the tolerance and saved results."""
import json
import shutil

from support import PINGPONG, ROOT, TWO_VARIANTS, CliTest, column, contents, settings

# Every rank does the same each time, so one run is exact and has no interval.
BARRIER = 'ranks = 2\n[workload]\npattern = "barrier"\niterations = 4\n'
SERVER = """\
measure = "fairness"
ranks = 5
engine = {fast_path = "always", ring_full = "wait"}
workload = {pattern = "probe-loop", iterations = 8, warmup = 0}
[[variant]]
name = "even"
engine.wildcard_order = "round-robin"
[[variant]]
name = "starving"
engine.wildcard_order = "lowest-rank"
"""
LATE = """\
measure = ["cpu_busy_fraction", "wake_latency_us"]
ranks = 2
workload = {pattern = "late-sender", iterations = 32, warmup = 1}
[[variant]]
name = "spin"
[[variant]]
name = "block"
engine.wait = "block"
[[variant]]
name = "sleep"
engine.wait = "sleep"
"""


def wires(*latencies_ns):
    return BARRIER + "".join(f'[[variant]]\nname = "v{at}"\nplatform.link_latency = "{each} ns"\n'
                             for at, each in enumerate(latencies_ns))


class VerdictTest(CliTest):
    def compare(self, *arguments, **options):
        return self.pollab("compare", *arguments, "--no-ranges", "--quiet", **options)

    def compared(self, *arguments, **options):
        return json.loads(self.compare(*arguments, "--format", "json", **options).stdout)


class TheMeasure(VerdictTest):
    def test_a_higher_figure_wins_where_that_is_better(self):
        result = self.compared(self.write(SERVER))
        even, starving = result["rows"]
        self.assertEqual((starving["fairness"], starving["verdict"]), (0.25, "worse"))
        self.assertAlmostEqual(starving["ratio"], 0.25 / even["fairness"], places=5)
        self.assertEqual(column(result["rows"], "leads"), [True, False])
        self.assertEqual(column(result["standings"], "variant"), ["even", "starving"])
        self.assertEqual(result["measures"][0]["better"], "higher")
        self.assertRegex(result["verdicts"][0]["text"],
                         r"even leads on fairness, at \S+ Behind: starving \(0.250\)")

    def test_the_gate_follows_it(self):
        gate = [self.write(SERVER), "--fail-if-slower", "5%"]
        self.assertRegex(self.compare(*gate, status=1).stderr,
                         r"starving at ranks=5 is 7\d.\d% worse than even in fairness")
        self.compare(*gate, "--variant", "starving", "--variant", "even")
        self.compare(*gate, "--measure", "pinned_mib_per_rank")

    def test_a_gate_that_it_could_not_fail_does_not_pass(self):
        self.assert_refused(["compare", self.write(SERVER), "--fail-if-slower", "100%"],
                            "fairness cannot fall")
        said = self.compare(self.write(BARRIER + TWO_VARIANTS), "--measure", "bandwidth_mb_s",
                            "--fail-if-slower", "5%", status=1).stderr
        self.assertIn("the gate fails, since no run reports bandwidth_mb_s", said)

    def test_first_place_says_how_little_it_may_mean(self):
        scenario = wires(1000, 2000) + "[[rule]]\nwhen.variant = 'v0'\nabove.ranks = 2\n" \
                                       "platform.pcie_latency = '2 us'\n"
        arguments = [self.write(scenario), "--measure", "time_us,cpu_busy_fraction",
                     *settings(engine__fast_path="[off, always]")]
        self.assertIn("first place, but with a lead at only 2 of 4 points, so the choice depends "
                      "on the case. That leaves out CPU use.\n",
                      self.compare(*arguments, *settings(ranks=[2, 4])).stdout)
        self.assertIn("takes first place. That leaves", self.compare(*arguments).stdout)

    def test_a_saving_is_not_rounded_up_to_the_whole(self):
        done = self.compare(self.write(LATE), *settings(workload__delay="100 ms"))
        self.assertIn("block frees over 99.9% of the core", done.stdout)

    def test_a_steps_column_is_one_and_is_suggested(self):
        study = self.write('ranks = 2\nworkload = {pattern = "steps", iterations = 2, '
                           'step = [{name = "Meet", pattern = "barrier"}]}\n')
        rows = self.compared(study, "--measure", "step.Meet.max_us")["rows"]
        self.assertEqual(rows[0]["measure"], "step.Meet.max_us")
        self.assert_refused(["compare", study, "--measure", "step.meet.max_us"],
                            '"step.Meet.max_us"')

    def test_it_is_saved_and_can_be_changed_without_running_again(self):
        self.pollab("run", self.write(SERVER), "--out", "out")
        rows = (self.folder / "out/rows.jsonl").read_bytes()
        shown = ["out", "--out", "out", "--resume"]
        self.assertEqual(self.compared(*shown)["rows"][0]["measure"], "fairness")
        anew = self.compared(*shown, "--measure", "Longest_Gap_US")["rows"]
        self.assertEqual(anew[0]["measure"], "longest_gap_us")
        self.assertGreater(anew[1]["ratio"], 2)
        self.assertEqual((self.folder / "out/rows.jsonl").read_bytes(), rows)

    def test_several_are_one_value_and_their_trade_is_stated(self):
        result = self.compared(self.write(LATE))
        self.assertEqual(column(result["rows"], "verdict"), ["baseline", "trade", "trade"])
        block = result["rows"][1]
        self.assertEqual((block["cpu_busy_fraction_verdict"], block["wake_latency_us_verdict"]),
                         ("better", "worse"))
        text = result["verdicts"][0]["text"]
        self.assertIn("it is a trade between spin and block.", text)
        self.assertRegex(text, r"block frees 9\d.\d% of the core for "
                               f"{block['wake_latency_us']:.2f} us more wake latency")
        self.assertRegex(text, "sleep frees .*; block beats it")

    def test_a_point_without_it_is_judged_on_the_next(self):
        arguments = [self.write(SERVER), *settings(workload__pattern="[probe-loop, incast]")]
        self.assertIn("incast, no run reports fairness", self.compare(*arguments).stdout)
        rows = self.compared(*arguments, "--measure", "fairness,time_us")["rows"]
        self.assertEqual(column(rows[::2], "measure"), ["fairness", "time_us"])

    def test_another_workload_falls_back_to_time_but_passes_no_gate(self):
        arguments = [self.write(SERVER), *settings(workload__pattern="incast")]
        self.assertIn("no run here reports fairness, so variants are judged on time_us",
                      self.compare(*arguments).stderr)
        self.assertIn("no run reports fairness",
                      self.compare(*arguments, "--fail-if-slower", "90%", status=1).stderr)

    def test_a_mistake_names_its_place_and_remedy(self):
        for head, *phrases in [("measure = 'fairnes'", ":1: measure", '"fairness"'),
                               ("measure = 'time'", ":1: measure", '"time_us"'),
                               ("measure = 'seed'", ":1: measure", "better or worse"),
                               ("measure = 'fairness'", ":1: measure", "probe-loop"),
                               ("measure = ['p99_us', 'p99_us']", ":1: measure", "twice"),
                               ("measure = 3", ":1: measure", "in quotes"),
                               ("tolerance = 1", ":1: tolerance", '"1%"'),
                               ("tolerance = ['1%', '2%']", ":1: tolerance", "one percentage"),
                               ("tolerance = '-1%'", ":1: tolerance", "0 to 100")]:
            with self.subTest(head):
                self.assert_refused(["compare", self.write(f"{head}\n{PINGPONG}")], *phrases)
        self.assert_refused(["compare", self.write(PINGPONG + TWO_VARIANTS + "measure = 'p99_us'")],
                            ":11: measure", "whole scenario")
        self.assert_refused(["compare", self.write(PINGPONG), "--measure", "cpu"], "--measure",
                            "cpu_busy_fraction")


class Ties(VerdictTest):
    def test_a_tiny_difference_is_a_tie_whichever_way_it_falls(self):
        for latencies in (100000, 100030), (100030, 100000):
            result = self.compared(self.write(wires(*latencies)))
            rows = result["rows"]
            self.assertTrue(0 < abs(rows[1]["ratio"] - 1) < 0.001)
            self.assertEqual(rows[1]["verdict"], "no clear difference")
            self.assertEqual(column(rows, "leads"), [True, True])
            self.assertEqual(column(rows, "winner"), [True, False])
            self.assertEqual(column(result["standings"], "place"), [1, 1])
            self.assertIn("v0 and v1 tie", result["verdicts"][0]["text"])

    def test_the_tolerance_can_be_set(self):
        rows = self.compared(self.write("tolerance = 0\n" + wires(100030, 100000)))["rows"]
        self.assertEqual((rows[1]["verdict"], rows[1]["winner"]), ("faster", True))
        arguments = [self.write(wires(100000, 105000)), *settings(tolerance="10%")]
        self.assertEqual(self.compared(*arguments)["rows"][1]["verdict"], "no clear difference")

    def test_a_gates_own_limit_overrides_it(self):
        gate = [self.write(wires(100000, 100800)), "--fail-if-slower"]
        self.assertIn("no clear difference", self.compare(*gate, "0.1%", status=1).stdout)
        self.compare(*gate, "1%")


class SavedResults(VerdictTest):
    def save(self, scenario, *options):
        self.pollab("run", self.write(scenario), "--out", "before", "--force", *options)
        return ["study.toml", "--baseline", "before"]

    def test_one_variant_is_gated_against_its_saved_self_on_time_and_memory(self):
        gate = [*self.save("engine.fast_path = 'always'\n" + BARRIER), "--fail-if-slower", "5%"]
        saved = contents(self.folder / "before")
        self.assertEqual(self.compare(*gate).stderr, "")
        self.compare(*gate, *settings(platform__link_latency="1 ns"))
        said = self.compare(*gate, *settings(platform__link_latency="2 us"), status=1).stderr
        self.assertRegex(said, r"default at ranks=2 is [\d.]+% slower than its run in before")
        self.assertRegex(said, r"platform.link_latency was .* in before, and is now 2 us\.")

        larger = [*gate, *settings(engine__ring_slots=1024)]
        self.assertIn("pinned memory has grown since before for default at ranks=2, and is not",
                      self.compare(*larger).stderr)
        said = self.compare(*larger, "--measure", "time_us,pinned_mib_per_rank", status=1).stderr
        self.assertIn("worse than its run in before in pinned_mib_per_rank", said)
        self.assertNotIn("slower", said)
        self.assertNotIn("not judged", said)
        self.assertEqual(contents(self.folder / "before"), saved)

    def test_rows_pair_by_name_and_value_and_not_by_position(self):
        arguments = self.save(BARRIER + TWO_VARIANTS, *settings(ranks=[2, 4, 8]))
        done = self.compare(*arguments, "--variant", "full", "--variant", "send-recv", "--format",
                            "json", *settings(ranks=[16, 4], engine__ring_slots=[16, 8]))
        result = json.loads(done.stdout)
        self.assertEqual([(row["variant"], row["ranks"], row["engine.ring_slots"], row["ratio"])
                          for row in result["baseline"]],
                         [("full", 4, 16, 1), ("send-recv", 4, 16, 1)])
        self.assertEqual(column(result["rows"], "baseline_verdict").count("not compared"), 6)
        self.assertEqual(result["baseline_changes"], [])
        self.assertIn("no saved run for full at ranks=16, engine.ring_slots=16 and 5", done.stderr)
        self.assertIn("before also has send-recv at ranks=2 and 3 more", done.stderr)

    def test_a_change_in_one_variant_or_in_a_rule_is_noted(self):
        rule = "[[rule]]\nabove.ranks = 1\nworkload.warmup = {}\n"
        arguments = self.save(BARRIER + TWO_VARIANTS + rule.format(2))
        self.write(BARRIER + TWO_VARIANTS + "engine.ring_slots = 4\n" + rule.format(3))
        self.assertEqual(
            [tuple(change.values()) for change in self.compared(*arguments)["baseline_changes"]],
            [("engine.ring_slots", "16", "4", "full"),
             ("workload.warmup", "10 but 2 where ranks>1", "10 but 3 where ranks>1", "")])

    def test_the_run_may_replace_its_baseline(self):
        gate = [*self.save(BARRIER), "--fail-if-slower", "5%", "--out", "before", "--force",
                *settings(platform__link_latency="2 us")]
        self.compare(*gate, status=1)
        self.compare(*gate)

    def test_a_baseline_that_could_not_fail_the_gate_is_refused(self):
        noise = settings(platform__noise_duration="9 us")
        arguments = ["compare", *self.save(BARRIER, *noise), "--fail-if-slower", "5%"]
        self.assert_refused([*arguments, *noise], "2 repetitions")
        self.pollab(*arguments, *noise, "--measure", "pinned_mib_per_rank")
        self.assert_refused([*arguments, *settings(ranks=[3, 4])], "none of these points")
        self.assert_refused(["compare", "study.toml", "--baseline", "gone"], "--baseline", "gone")

    def test_a_folder_of_the_release_is_a_baseline(self):
        shutil.copytree(ROOT / "tests/fixtures/release-0.1", self.folder, dirs_exist_ok=True)
        result = self.compared("study.toml", "--baseline", "sim")
        released = self.rows("sim", "--out", "sim", "--resume")
        self.assertEqual(column(result["baseline"], "saved"),
                         [float(time) for time in column(released, "time_us")])
        self.assertIn("model_version", column(result["baseline_changes"], "key"))
        self.compare("study.toml", "--baseline", "sim", "--fail-if-slower", "100%", "--variant",
                     "send-recv", *settings(platform__link_latency="9 us"), status=1)
        shown = self.compared("sim", "--out", "sim", "--resume", "--baseline", "sim-shard-1",
                              "--measure", "p99_us")
        self.assertEqual([(row["measure"], row["ratio"]) for row in shown["baseline"]],
                         [("p99_us", 1)] * 2)
