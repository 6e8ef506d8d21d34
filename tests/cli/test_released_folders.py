"""Folders that pollab 0.1.0 wrote. Their simulated rows are of the model's first version."""
import json
import shutil

from support import PLUGIN, ROOT, CliTest, column, contents, parse_csv

RELEASED = ROOT / "tests/fixtures/release-0.1"
OLDER_MODEL = "version 1 of the simulator's model"


class ReleasedFolders(CliTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(RELEASED, self.folder, dirs_exist_ok=True)
        # Like the copy that the release saved, it does not have today's stamp.
        self.write(PLUGIN.with_name("libunstamped_strategy.so").read_bytes(),
                   "plugin/inputs/1/mine.so")

    def assert_holds(self, rows, name):
        """Every figure that the release wrote, whatever columns have been added since."""
        released = parse_csv((RELEASED / name / "results.csv").read_text())
        self.assertEqual([{key: row[key] for key in released[0]} for row in rows], released)

    def test_they_are_shown_whole_and_left_unchanged(self):
        for name in "sim", "sim-shard-2", "shm", "plugin":
            before = contents(self.folder / name)
            shown = [name, "--out", name, "--resume"]
            self.assert_holds(self.rows(*shown), name)
            said = self.pollab("compare", *shown).stderr
            self.assertEqual(OLDER_MODEL in said, name != "shm", said)
            self.assertEqual(contents(self.folder / name), before)

    def test_the_parts_of_their_pinned_memory_are_unknown_and_not_zero(self):
        rows = self.rows("sim", "--out", "sim", "--resume")
        self.assertEqual(set(column(rows, "pinned_rings_mib") + column(rows, "pinned_buffers_mib")),
                         {""})

    def test_the_verdict_and_the_gate_are_as_they_were(self):
        done = self.pollab("compare", "sim", "--out", "sim", "--resume", "--fail-if-slower", "5%",
                           status=1)
        self.assertIn("545.1% slower", done.stderr)
        self.assertIn("(47 by interpolation)", done.stdout)
        self.assertIn("platform.receive_latency = 100 ns (assumed in mine", done.stdout)

    def test_each_has_a_report(self):
        for name in "sim", "sim-interrupted", "plugin", "shm", "shm-interrupted":
            self.pollab("report", name)
            page = (self.folder / name / "report.html").read_text()
            self.assertEqual(OLDER_MODEL in page, "shm" not in name, name)

    def test_their_shards_merge_and_are_still_of_their_model(self):
        for shards, whole in (["sim-shard-2", "sim-shard-1"], "sim"), (["plugin"], "plugin"):
            done = self.pollab("merge", *shards, "--out", "merged", "--force")
            self.assertIn(OLDER_MODEL, done.stderr)
            self.assert_holds(parse_csv((self.folder / "merged/results.csv").read_text()), whole)
            self.assertIn(OLDER_MODEL,
                          self.pollab("run", "merged", "--out", "merged", "--resume").stderr)

    def test_rows_of_two_models_are_never_mixed(self):
        before = contents(self.folder / "sim-interrupted")
        for source in "sim-interrupted", "study.toml":
            self.assert_refused(["run", source, "--out", "sim-interrupted", "--resume"],
                                OLDER_MODEL, "--force")
        self.assertEqual(contents(self.folder / "sim-interrupted"), before)
        self.assert_refused(["compare", "sim", "--out", "sim", "--resume", "--sensitivity"],
                            OLDER_MODEL)

        self.assertIn(OLDER_MODEL, self.pollab("run", "sim-shard-2", "--out", "new-2").stderr)
        self.assert_refused(["merge", "sim-shard-1", "new-2", "--out", "merged"],
                            "of the simulator's model", "with one pollab")

    def test_a_simulation_is_repeated_with_its_saved_profile(self):
        (self.folder / "mine.toml").unlink()
        rows = self.rows("sim-interrupted", "--out", "sim-interrupted", "--force")
        self.assertEqual(column(rows, "status"), ["ok"] * 4)
        record = json.loads((self.folder / "sim-interrupted/run.json").read_text())
        self.assertEqual(record["settings"]["platform.post_cost"], "90 ns")
        self.assertGreater(record["model_version"], 1)

    def test_a_real_sweep_is_finished_though_keys_are_new_and_profiles_have_changed(self):
        # Two versions of pollab never share a sweep, so this is about the record alone.
        record = self.folder / "shm-interrupted/run.json"
        text = record.read_text().replace("0.1.0", self.pollab("--version").stdout.split()[1])
        record.write_text(text.replace("27.74 ns", "1 ns"))
        self.write('ranks = 2\nworkload = {pattern = "pingpong", iterations = 16, bytes = [8, 64]}',
                   "small.toml")
        rows = self.rows("small.toml", "--backend", "shm", "--out", "shm-interrupted", "--resume")
        self.assertEqual(column(rows, "status"), ["ok", "ok"])
        self.assertEqual(rows[0]["time_us"],
                         parse_csv((RELEASED / "shm/results.csv").read_text())[0]["time_us"])

    def test_a_plugin_runs_again_once_it_is_rebuilt(self):
        self.assert_refused(["run", "plugin"], "build it again", "--plugin")
        rows = self.rows("plugin", "--plugin", PLUGIN, "--out", "plugin", "--force")
        self.assertEqual(column(rows, "status"), ["ok", "ok"])
        self.assertEqual(self.rows("plugin"), rows)
