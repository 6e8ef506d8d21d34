"""Scenarios with steps."""
from support import CliTest, column, settings

STEPS = """\
ranks = 8
[workload]
pattern = "steps"
iterations = 10

[[workload.step]]
name = "exchange"
pattern = "halo"
bytes = "1 KiB"

[[workload.step]]
pattern = "compute"
compute = "50 us"

[[workload.step]]
pattern = "incast"
every = 5
"""


class Steps(CliTest):
    def test_the_defaults_see_rings(self):
        [row] = self.rows(self.write(STEPS))
        self.assertEqual((row["messages"], row["ring_messages"]), ("494", "494"))
        self.assertEqual(float(row["step.compute.mean_us"]), 50)
        self.assertIn("Time by step", self.pollab("run", "study.toml").stdout)

    def test_a_steady_start_has_made_the_connections_that_credits_need(self):
        free, costly = self.rows(self.write(STEPS), *settings(
            engine__fast_path="always", engine__ring_slots=4, platform__connection_cost=[0, "1ms"]))
        self.assertAlmostEqual(float(costly["time_us"]), float(free["time_us"]), delta=0.5)

    def test_a_cold_start_says_how_to_get_them(self):
        done = self.pollab("run", self.write(STEPS), "--set", "workload.start=cold")
        self.assertIn("workload.start=steady", done.stderr)

    def test_keys_are_set_and_swept_by_name(self):
        rows = self.rows(self.write(STEPS.replace("every = 5", "every = [5, 0]")),
                         *settings(workload__step__exchange__bytes=64))
        self.assertEqual(column(rows, "workload.step.incast.every"), ["5", "0"])
        self.assertEqual(column(rows, "message_bytes"), [str(480 * 64 + 14 * 8), str(480 * 64)])

    def test_a_variant_sets_them(self):
        rows = self.rows(self.write(STEPS + '[[variant]]\nname = "a"\n[[variant]]\nname = "b"\n'
                                            "workload.step.exchange.iterations = 2\n"))
        self.assertEqual(column(rows, "messages"), ["494", "974"])

    def test_unnamed_steps_of_one_pattern_are_numbered(self):
        [row] = self.rows(self.write(STEPS + '[[workload.step]]\npattern = "compute"\n'),
                          "--set", "workload.step.compute-2.compute=7us")
        self.assertEqual(float(row["step.compute-2.mean_us"]), 7)

    def test_a_folder_keeps_them_in_order(self):
        first = self.pollab("run", self.write(STEPS), "--out", "out").stdout
        (self.folder / "study.toml").unlink()
        self.assertEqual(self.pollab("run", "out").stdout, first)
        [row] = self.rows("out", "--set", "workload.step.incast.every=0")
        self.assertEqual(row["messages"], "480")

    def test_keys_that_no_step_reads_are_noted(self):
        notes = self.pollab("run", self.write(STEPS), *settings(
            workload__bytes=64, workload__step__exchange__window=2, engine__allreduce="ring",
            engine__wildcard_order="lowest-rank", workload__iterations=7)).stderr
        for phrase in ("workload.bytes has no effect", "engine.allreduce has no effect",
                       "exchange.window has no effect", "incast runs in 2 of 7"):
            self.assertIn(phrase, notes)
        self.assertNotIn("wildcard_order", notes)

    def test_mistakes_are_refused_with_their_place(self):
        for old, new, *phrases in (
                ('pattern = "compute"', "", "study.toml:11", "this step needs one"),
                ('"incast"', '"incats"', "study.toml:16", 'did you mean "incast"'),
                ('"incast"', '"steps"', "study.toml:16"),
                ('"incast"', '"replay"', "study.toml:16", "cannot be a step"),
                ('"incast"', '["incast", "halo"]', "needs a name"),
                ("every = 5", 'name = "exchange"', "study.toml:17", "two steps"),
                ("every = 5", 'name = "a.b"', "study.toml:17", "dot"),
                ("every = 5", "warmup = 5", "study.toml:17", '"workload.warmup"'),
                ('"incast"\nevery', '"bandwidth"\npairs', "study.toml:17", "bandwidth.pairs")):
            with self.subTest(new):
                self.assert_refused(["run", self.write(STEPS.replace(old, new))], *phrases)
        self.assert_refused(["run", self.write(STEPS), "--set",
                             "workload.step.exchang.pattern=halo"], 'did you mean "exchange"')
        self.assert_refused(["run", self.write(STEPS.split("[[")[0])], "at least one")
        self.assert_refused(["run", self.write(STEPS + '[[workload.step]]\npattern="halo"\n' * 62)],
                            "at most 64 steps")
