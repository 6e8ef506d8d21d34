"""A folder runs what it saved, says so once the original differs, and never mixes the two."""
import json
import shutil

from support import PINGPONG, PLUGIN, ROOT, CliTest, column, contents, settings

STUDY = PINGPONG + """\
bytes = [8, 64]
[engine]
polling = "mine"
fast_path = "always"
idle_rings = 256
"""
REBUILT = PLUGIN.with_name("librebuilt_strategy.so")


class SavedPlugins(CliTest):
    def setUp(self):
        super().setUp()
        self.study = [self.write(STUDY), "--plugin", "mine.so"]
        shutil.copy(PLUGIN, self.folder / "mine.so")
        self.first = self.rows(*self.study, "--out", "saved")
        self.rows(*self.study, "--shard", "1/2", "--out", "one")
        shutil.copy(REBUILT, self.folder / "mine.so")
        self.rebuilt = self.rows(*self.study)
        self.assertNotEqual(column(self.rebuilt, "time_us"), column(self.first, "time_us"))

    def test_the_saved_copy_runs_with_a_note_until_the_plugin_is_named_again(self):
        self.assertEqual(self.rows("saved"), self.first)
        self.assertRegex(self.pollab("run", "saved").stderr, "mine.so has changed.*--plugin")
        for path in "mine.so", REBUILT:
            self.assertEqual(self.rows("saved", "--plugin", path), self.rebuilt)

        self.pollab("run", "saved", "--plugin", "mine.so", "--out", "saved", "--force")
        self.assertEqual(contents(self.folder / "saved/inputs"),
                         {"1/mine.so": REBUILT.read_bytes()})
        self.assertEqual(self.rows("saved"), self.rebuilt)
        self.assertNotIn("has changed", self.pollab("run", "saved").stderr)

    def test_a_plugin_with_other_strategies_is_added_to_the_saved_one(self):
        other = PLUGIN.with_name("libanother_strategy.so")
        self.write(other.read_bytes(), "other/mine.so")
        rows = self.rows("saved", "--plugin", "other/mine.so",
                         *settings(engine__polling="[mine,another]"))
        self.assertEqual(column(rows, "time_us")[::2], column(self.first, "time_us"))

    def test_rows_of_two_builds_are_never_mixed(self):
        journal = self.folder / "saved/rows.jsonl"
        journal.write_text(journal.read_text().splitlines(keepends=True)[0])
        for source in "study.toml", "saved":
            self.assert_refused(["run", source, "--plugin", "mine.so", "--out", "saved",
                                 "--resume"], "mine.so differs from", "--force")
        self.rows(*self.study, "--shard", "2/2", "--out", "two")
        self.assert_refused(["merge", "one", "two", "--out", "both"], "mine.so differs from")
        self.assertEqual(self.rows("saved", "--plugin", PLUGIN, "--out", "saved", "--resume"),
                         self.first)


class SavedProfiles(CliTest):
    def test_a_profile_file_that_has_changed_is_named(self):
        shutil.copy(ROOT / "simmodels/profiles/sdr.toml", self.folder / "mine.toml")
        study = [self.write(PINGPONG), *settings(platform__profile="mine.toml"), "--out", "saved"]
        self.assertNotIn("has changed", self.pollab("run", *study).stderr)
        shutil.copy(ROOT / "simmodels/profiles/hdr.toml", self.folder / "mine.toml")
        self.assertIn("mine.toml has changed", self.pollab("run", "saved").stderr)
        self.assert_refused(["run", *study, "--resume"], "differ in profiles/mine.toml")

    def test_a_built_in_profile_that_is_named_again_is_taken_as_it_is_now(self):
        today = self.rows(self.write(PINGPONG), "--out", "saved")
        path = self.folder / "saved/run.json"
        record = json.loads(path.read_text())
        record["profiles"]["edr"]["parameters"]["platform.link_latency"]["value"] = "1 us"
        path.write_text(json.dumps(record))
        self.assertNotEqual(self.rows("saved"), today)
        self.assertIn("the profile edr has changed", self.pollab("run", "saved").stderr)
        self.assertEqual(self.rows("saved", *settings(platform__profile="EDR")), today)
