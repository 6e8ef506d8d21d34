"""Where a real run would probably fall, and whether a winner survives the parameters' ranges."""
# labels: release-only
import json
import shutil

from support import PINGPONG, ROOT, TWO_VARIANTS, CliTest, column, contents, parse_csv, settings

REGIMES = json.loads((ROOT / "experiments/results/likely_errors.json").read_text())["regimes"]
NO_RINGS = {"engine__fast_path": "off", "workload__iterations": 2, "workload__warmup": 1}


def factors(row):
    return [float(row[f"likely_{end}_us"]) / float(row["time_us"]) for end in ("low", "high")]


def width(row):
    low, high = factors(row)
    return high / low


class LikelyTime(CliTest):
    def simulated(self, **keys):
        return self.rows(self.write(PINGPONG), *settings(**{**NO_RINGS, **keys}))

    def assert_widens(self, rows):
        widths = list(map(width, rows))
        for narrower, wider in zip(widths, widths[1:]):
            self.assertGreater(wider, 1.01 * narrower, widths)

    def test_a_validated_run_has_its_regimes_band(self):
        for regime, pattern, ranks, per_node in [
                ("pair_between_nodes", "pingpong", 2, 1), ("pair_within_node", "pingpong", 2, 2),
                ("one_to_a_node", "allreduce", 8, 1), ("full_nodes", "allreduce", 56, 28)]:
            [row] = self.simulated(workload__pattern=pattern, ranks=ranks,
                                   platform__ranks_per_node=per_node)
            low, high = factors(row)
            self.assertAlmostEqual(low, REGIMES[regime]["low"], places=3, msg=regime)
            self.assertAlmostEqual(high, REGIMES[regime]["high"], places=3, msg=regime)
            self.assertTrue(low <= 1 <= high, regime)

    def test_it_widens_beyond_the_validated_range(self):
        most = REGIMES["pair_between_nodes"]["bytes"]
        self.assert_widens(self.simulated(workload__bytes=[most, 4 * most]))
        most = REGIMES["full_nodes"]["ranks_per_node"]
        self.assert_widens(self.simulated(workload__pattern="barrier", ranks=4 * most,
                                          platform__ranks_per_node=[most, 4 * most]))

    def test_it_widens_with_the_share_of_assumed_costs(self):
        self.assert_widens(self.simulated(engine__fast_path="always", engine__polling="full",
                                          engine__idle_rings=[0, 256, 4096]))
        self.assert_widens(self.simulated(workload__pattern="late-sender",
                                          engine__wait=["spin", "block"]))

    def test_it_widens_for_an_old_profile_on_full_nodes(self):
        shutil.copy(ROOT / "tests/fixtures/release-0.1/mine.toml", self.folder)
        self.assert_widens(self.simulated(workload__pattern="barrier", ranks=56,
                                          platform__ranks_per_node=28,
                                          platform__profile=["edr", "mine.toml"]))

    def test_caches_that_are_only_taken_as_warm_leave_room_above(self):
        [unsaid] = self.simulated(workload__pattern="late-receiver")
        warm, cold = self.simulated(workload__pattern="late-receiver",
                                    workload__working_set=[0, 1 << 20])
        self.assertGreater(factors(unsaid)[1], 2 * factors(warm)[1])
        self.assert_widens([warm, cold])

    def test_computation_is_not_uncertain(self):
        [row] = self.simulated(workload__pattern="overlap", workload__compute="10ms")
        self.assertLess(width(row), 1.01)

    def test_a_variants_own_keys_count(self):
        most = REGIMES["pair_between_nodes"]["bytes"]
        self.assert_widens(self.rows(self.write(
            PINGPONG + "[[variant]]\nname = 'short'\n[[variant]]\nname = 'long'\n"
            f"workload.bytes = {4 * most}\n"), *settings(**NO_RINGS)))

    def test_only_a_simulation_of_this_model_that_succeeded_has_one(self):
        shutil.copytree(ROOT / "tests/fixtures/release-0.1/sim", self.folder / "old")
        rows = self.rows("old", "--out", "old", "--resume")
        rows += self.rows(self.write(PINGPONG), "--backend", "shm")
        rows += self.rows(self.write(PINGPONG), "--memory", "1MiB", *settings(ranks=4096), status=1)
        self.assertEqual({row[f"likely_{end}_us"] for row in rows for end in ("low", "high")}, {""})

    def test_merged_shards_compare_and_the_report_have_the_same(self):
        path = self.write(PINGPONG + TWO_VARIANTS)
        highs = column(self.rows(path), "likely_high_us")
        for part in "12":
            self.pollab("run", path, "--shard", f"{part}/2", "--out", part)
        self.pollab("merge", "1", "2", "--out", "whole")
        merged = parse_csv((self.folder / "whole/results.csv").read_text())
        self.assertEqual(column(merged, "likely_high_us"), highs)
        self.assertEqual(column(self.rows(path, command="compare"), "likely_high_us"), highs)
        self.pollab("report", "whole")
        self.assertIn('"likely_us":{"low":', (self.folder / "whole/report.html").read_text())


class Ranges(CliTest):
    def setUp(self):
        super().setUp()
        self.study = self.write(PINGPONG + TWO_VARIANTS)
        self.write_profile("20 ns", "600 ns")

    def write_profile(self, least, most):
        # Its base never changes, and has no ranges of its own.
        self.write('version = 1\nbase = "edr"\n[parameters]\n'
                   f'receive_latency = {{ value = "200 ns", range = ["{least}", "{most}"], '
                   'origin = "assumed" }\n', "mine.toml")

    def arguments(self, rings=(0, 64, 128, 256, 512, 1024, 4096), **keys):
        return ["compare", self.study, *settings(
            platform__profile="mine.toml", workload__iterations=400, engine__idle_rings=list(rings),
            **keys)]

    def compared(self, *options, **keys):
        return json.loads(self.pollab(*self.arguments(**keys), *options, "--format", "json").stdout)

    def test_a_crossovers_range_is_that_of_runs_at_both_ends(self):
        [found] = self.compared()["crossovers"]
        [least], [most] = (self.compared("--no-ranges", platform__receive_latency=end)["crossovers"]
                           for end in ("20ns", "600ns"))
        self.assertLess(least["after"], most["before"])
        self.assertEqual([found["range_low"], found["range_high"]],
                         [least["before"], most["after"]])
        self.assertEqual([found["estimate_low"], found["estimate_high"]],
                         [least["estimate"], most["estimate"]])
        self.assertIn("Over the ranges, full falls behind send-recv between engine.idle_rings="
                      f"{least['before']:.0f} and {most['after']:.0f}",
                      self.pollab(*self.arguments()).stdout)

    def test_only_winners_near_the_crossover_fall(self):
        report = self.compared()
        self.assertFalse(report["ranges"][0]["winners_survive"])
        survives = column(report["rows"], "winner_survives")
        self.assertTrue(survives[0] and survives[-1] and not all(survives))
        self.assertEqual({(upset["corner"], upset["new_winner"]) for upset in report["upsets"]},
                         {("against", "full"), ("for", "send-recv")})
        self.assertIn("the winner survives", self.pollab(*self.arguments(rings=[0, 4096])).stdout)

    def test_a_cost_is_dear_for_whoever_pays_it(self):
        for order, dear in (["send-recv", "full"], "against"), (["full", "send-recv"], "for"):
            report = self.compared("--variant", order[0], "--variant", order[1], rings=[0])
            [line] = [line for line in report["varied"] if "receive_latency" in line["parameter"]]
            self.assertEqual(line[dear], "600 ns")

    def test_a_crossover_that_leaves_the_sweep_has_an_open_end(self):
        self.write_profile("200 ns", "100 us")
        [found] = self.compared()["crossovers"]
        self.assertEqual([found["range_low"], found["range_high"]], [found["before"], None])

    def test_a_parameter_that_was_set_is_not_varied(self):
        report = json.loads(self.pollab("compare", self.study, "--format", "json",
                                        *settings(platform__receive_latency="200ns")).stdout)
        self.assertNotIn("platform.receive_latency", column(report["varied"], "parameter"))
        self.assertEqual(report["ranges"][0]["held"], "platform.receive_latency")
        self.assertTrue(report["ranges"][0]["winners_survive"])

    def test_it_leaves_the_folder_the_trace_and_the_gate_alone(self):
        self.write_profile("0 ns", "200 ns")
        for name, options in ("with", []), ("without", ["--no-ranges"]):
            self.pollab(*self.arguments(rings=[64]), *options, "--out", name, "--trace",
                        f"{name}.json", "--fail-if-slower", "0%")
        for name in "{}/results.csv", "{}/run.json", "{}.json", "{}.2.json":
            self.assertEqual(*((self.folder / name.format(way)).read_bytes()
                               for way in ("with", "without")))

    def test_a_saved_profile_keeps_its_ranges(self):
        first = self.compared("--out", "saved")
        (self.folder / "mine.toml").unlink()
        before = contents(self.folder / "saved")
        shown = ["compare", "saved", "--out", "saved", "--resume"]
        self.assertIn("only shown", self.pollab(*shown).stdout)
        self.assertEqual(json.loads(self.pollab(*shown, "--ranges", "--format", "json").stdout),
                         first)
        self.assertEqual(contents(self.folder / "saved"), before)

    def test_it_says_why_it_did_not_check(self):
        shutil.copy(ROOT / "tests/fixtures/release-0.1/mine.toml", self.folder / "old.toml")
        for options, reason in [(["--backend", "shm"], "a real run"),
                                (["--shard", "1/2"], "part of"),
                                (settings(platform__profile="old.toml"), "the profile gives none")]:
            self.assertRegex(self.pollab("compare", self.study, *options).stdout,
                             f"ranges were not checked: .*{reason}")
        self.assertNotIn("ranges", self.pollab("compare", self.study, "--no-ranges").stdout)
        self.assert_refused(["compare", self.study, "--ranges", "--no-ranges"], "not both")


class NamedAlgorithms(CliTest):
    def test_a_note_comes_exactly_where_the_algorithm_gives_way(self):
        for pattern, key, name, least in [("allreduce", "allreduce", "ring", 48),
                                          ("allreduce", "allreduce", "rabenseifner", 32),
                                          ("bcast", "broadcast", "scatter-allgather", 6)]:
            short, enough = (
                self.pollab("run", self.write(PINGPONG), "--format", "csv", *settings(
                    workload__pattern=pattern, ranks=6, workload__bytes=size,
                    **{f"engine__{key}": name}, **NO_RINGS))
                for size in (least - (8 if pattern == "allreduce" else 1), least))
            self.assertIn(f"engine.{key}={name} gave way", short.stderr)
            self.assertNotIn("gave way", enough.stderr)
            self.assertNotEqual(*(column(parse_csv(done.stdout), "messages")
                                  for done in (short, enough)))
