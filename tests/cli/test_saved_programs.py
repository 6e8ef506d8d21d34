"""A results folder keeps the MPI program that it ran."""
import shutil

from mpi_support import BACKENDS, FREE_COMPUTATION, MpiTest, build
from support import ROOT, column, contents, settings

SOURCE = ROOT / "tests/cli/numbered_barriers.c"
STUDY = """\
ranks = [2, 3]
platform.compute_scale = 0
workload = {pattern = "program", command = "./app"}
"""


class SavedPrograms(MpiTest):
    def setUp(self):
        super().setUp()
        self.write(STUDY)
        self.install(1)

    def install(self, version):
        (self.folder / "app").unlink(missing_ok=True)
        shutil.copy(build(SOURCE, f"-DVERSION={version}"), self.folder / "app")

    def test_the_folder_alone_repeats_the_run(self):
        for backend in BACKENDS:
            self.pollab("run", "study.toml", "--backend", backend, "--out", backend)
        (self.folder / "app").unlink()
        for backend in BACKENDS:
            (self.folder / backend).rename(self.folder / f"moved {backend}")
            done = self.pollab("run", f"moved {backend}")
            self.assertIn("version 1", done.stderr)
            self.assertIn("has changed or gone", done.stderr)
        before = contents(self.folder / "moved sim")
        self.pollab("run", "moved sim", "--out", "moved sim", "--force")
        self.assertEqual(contents(self.folder / "moved sim"), before)

    def test_an_unchanged_program_runs_where_it_was_built(self):
        elsewhere = self.write(STUDY.replace("./app", "absent"), "elsewhere/study.toml")
        self.pollab("run", elsewhere, *settings(workload__command="./app"), "--out", "saved")
        said = self.pollab("run", "saved").stderr
        self.assertIn(f"version 1 at {self.folder}/app", said)
        self.assertNotIn("has changed", said)

    def test_a_rebuilt_program_runs_only_if_it_is_named_again(self):
        self.execute(2, "./app", options=("--out", "saved", *FREE_COMPUTATION))
        self.install(2)
        self.assertIn("version 1", self.pollab("run", "saved").stderr)
        self.assertIn("version 2",
                      self.pollab("run", "saved", *settings(workload__command="./app")).stderr)

    def test_a_program_behind_a_wrapper_is_kept_and_the_wrapper_is_not(self):
        self.execute(2, "env", "./app", backend="shm", options=("--out", "saved"))
        self.assertEqual(list(contents(self.folder / "saved/inputs")), ["1/app"])
        self.install(2)
        self.assertIn("version 1", self.pollab("run", "saved").stderr)

    def test_rows_of_two_builds_are_never_mixed(self):
        whole = self.rows("study.toml", "--out", "whole")
        self.pollab("run", "study.toml", "--shard", "1/2", "--out", "one")
        journal = self.folder / "whole/rows.jsonl"
        journal.write_text(journal.read_text().splitlines(keepends=True)[0])

        self.install(2)
        self.assertNotEqual(column(self.rows("study.toml"), "time_us"), column(whole, "time_us"))
        self.pollab("run", "study.toml", "--shard", "2/2", "--out", "two")
        self.assert_refused(["merge", "one", "two", "--out", "both"], "app differs from")
        self.assert_refused(["run", "study.toml", "--out", "whole", "--resume"], "app differs from")
        self.assertEqual(self.rows("whole", "--out", "whole", "--resume"), whole)

    def test_a_forced_exec_that_fails_keeps_the_old_results(self):
        self.execute(2, "./app", options=("--out", "saved"))
        before = contents(self.folder / "saved")
        self.behave(2, "abort", options=("--out", "saved", "--force"), status=7)
        self.assertEqual(contents(self.folder / "saved/before-force/1"), before)
