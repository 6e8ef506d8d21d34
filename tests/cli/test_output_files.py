"""A file that is named for output never takes the place of results or of an input."""
from support import PINGPONG, ROOT, TWO_VARIANTS, CliTest, contents, settings


class OutputFilesTest(CliTest):
    def test_the_files_of_a_results_folder_are_spared(self):
        path = self.write(PINGPONG)
        self.pollab("run", path, "--out", "out")
        (self.folder / "link").symlink_to("out/rows.jsonl")
        before = contents(self.folder)
        for name in ("out/rows.jsonl", "out/run.json", "out/results.csv", "out/report.html",
                     "out/inputs/1/x", "out/../out/rows.jsonl", "link"):
            self.assert_refused(["run", path, "--trace", name], "--trace", "results folder")
        self.assert_refused(["calibrate", "--published", "edr", "--out", "out/report.html"],
                            "--out", "results folder")
        self.assertEqual(contents(self.folder), before)

    def test_so_are_those_of_a_folder_that_has_no_rows_yet(self):
        path = self.write(PINGPONG)
        self.assert_refused(["run", path, "--out", "new/", "--trace", "new/rows.jsonl"],
                            "results folder")
        self.pollab("run", path, "--out", "out")
        (self.folder / "out/rows.jsonl").unlink()
        self.assert_refused(["run", path, "--trace", "out/run.json"], "results folder")

    def test_inputs_are_spared(self):
        profile = self.write((ROOT / "simmodels/profiles/edr.toml").read_bytes(), "mine.toml")
        path = self.write(PINGPONG + TWO_VARIANTS, "study.2.toml")
        before = contents(self.folder)
        for name in path, profile, "study.toml":
            self.assert_refused(["run", path, "--trace", name,
                                 *settings(platform__profile=profile)], "is an input")
        self.assertEqual(contents(self.folder), before)

    def test_a_trace_may_replace_a_trace_and_lie_beside_results(self):
        path = self.write(PINGPONG)
        self.pollab("run", path, "--out", "out")
        for name in ["run.json", "out/trace.json"] * 2:
            self.pollab("run", path, "--trace", name)
