"""Who plays in the shipped tournament, and on what terms."""
from support import PLUGIN, SCENARIOS, CliTest, column, settings

TOURNAMENT = SCENARIOS / "tournament.toml"


class Tournament(CliTest):
    def test_a_plug_in_joins_by_being_loaded(self):
        point = settings(ranks=4, case="steady", workload__pattern="halo")
        usual = column(self.rows(TOURNAMENT, *point), "variant")
        name = self.rows("strategies", "--plugin", PLUGIN, command="list")[-1]["name"]
        self.pollab("run", TOURNAMENT, *point, "--plugin", PLUGIN, "--out", "out")
        self.assertEqual(column(self.rows("out"), "variant"), [*usual, name, f"{name} adaptive"])

    def test_the_budget_excludes_a_ring_for_every_peer(self):
        rows = self.rows(TOURNAMENT, "--variant", "full", "--variant", "auto", *settings(
            ranks=128, case="budget", workload__pattern="incast", workload__iterations=1,
            workload__warmup=5))
        self.assertEqual(column(rows, "feasible"), ["false", "true"])

    def test_every_strategy_pays_for_its_rings_in_a_short_run(self):
        rows = self.rows(TOURNAMENT, *settings(ranks=2, case="short", workload__pattern="halo"))
        for row in rows:
            self.assertEqual(int(row["rings_opened"]) > 0, int(row["ring_messages"]) > 0, row)
        self.assertEqual(column(rows, "rings_opened").count("0"), 2)
