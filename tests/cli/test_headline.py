"""The claims that the two headline scenarios make."""
# labels: release-only
import tomllib

from support import SCENARIOS, CliTest, settings

SCALING = SCENARIOS / "polling-scaling.toml"


class Headline(CliTest):
    def times(self, *arguments, by):
        return {tuple(row[name] for name in by): float(row["time_us"])
                for row in self.rows(*arguments)}

    def test_full_polling_wins_small_and_loses_large_while_targeted_stays_flat(self):
        time = self.times(SCALING, *settings(ranks=[2, 4096]), by=["variant", "ranks"])
        self.assertLess(time["full", "2"], time["send-recv", "2"])
        self.assertGreater(time["full", "4096"], time["send-recv", "4096"])
        self.assertAlmostEqual(time["targeted", "4096"] / time["targeted", "2"], 1, delta=0.05)
        self.assertLess(time["capped", "4096"], time["send-recv", "4096"])
        self.assertGreater(time["capped-filled", "4096"], time["send-recv", "4096"])

    def test_the_capped_variants_scan_from_the_first_ring_as_mvapich2_does(self):
        variants = tomllib.loads(SCALING.read_text())["variant"]
        self.assertEqual({variant["name"]: variant["engine"].get("scan_start")
                          for variant in variants if variant["engine"]["fast_path"] == "adaptive"},
                         {"capped": "first", "capped-filled": "first"})

    def test_the_filled_set_falls_behind_in_one_jump_inside_the_printed_bracket(self):
        text = self.pollab("compare", SCALING, *settings(ranks=[64, 65, 66, 67, 128])).stdout
        self.assertIn("capped-filled falls behind send-recv between ranks=65 and 66", text)

    def test_full_polling_costs_the_same_wherever_the_partner_stands(self):
        times = self.times(SCALING, "--variant", "full",
                           *settings(ranks=4096, workload__partner=[1, 1365, 2048, 4095],
                                     engine__scan_start="[first, rotating]"),
                           by=["workload.partner", "engine.scan_start"]).values()
        self.assertLess(max(times) / min(times), 1.05)

    def test_full_polling_rises_with_wire_latency(self):
        for ranks in (2, 4096):
            times = list(self.times(
                SCALING, "--variant", "full",
                *settings(ranks=ranks, platform__link_latency="[100ns, 600ns, 2us, 5us]"),
                by=["platform.link_latency"]).values())
            self.assertEqual(times, sorted(set(times)))

    def test_two_runs_print_the_same(self):
        first, second = (self.pollab("compare", SCALING, *settings(ranks=[2, 512])).stdout
                         for _ in range(2))
        self.assertEqual(first, second)
        self.assertIn("Crossover: full falls behind send-recv", first)

    def test_targeting_does_not_help_with_wildcards_or_unexpected_messages(self):
        time = self.times(SCENARIOS / "targeted-loses.toml", *settings(ranks=[4, 1024]),
                          by=["variant", "ranks", "workload.receive", "workload.unexpected"])
        self.assertGreater(time["targeted", "1024", "any-source", "0"],
                           1.5 * time["send-recv", "1024", "any-source", "0"])
        self.assertGreater(time["targeted", "4", "named", "4"],
                           1.05 * time["full", "4", "named", "4"])
