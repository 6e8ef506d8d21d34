# labels: release-only
import subprocess

from private_slurm import private_slurm, slurm_says, wait_until
from support import PINGPONG, TWO_VARIANTS, CliTest, column, contents, parse_csv, settings

STUDY = PINGPONG.replace("ranks = 2", "ranks = [2, 8, 32]") + TWO_VARIANTS
AWKWARD = "it's $(touch ran) `touch ran` 100%a; *"


class DryRun(CliTest):
    def script(self, *options):
        return self.pollab("submit", self.write(STUDY), "--shards", 2, "--out", "out",
                           "--dry-run", *options).stdout

    def test_prints_both_jobs_and_writes_nothing(self):
        printed = self.script("--prologue", "module load gcc", "--", "--time=5", "-p", "short")
        self.assertIn("#SBATCH --array=1-2", printed)
        self.assertIn("--dependency=afterany:", printed)
        self.assertEqual(printed.count("module load gcc\n"), 2)
        self.assertEqual(printed.count(" --time=5 -p short "), 2)
        self.assertFalse((self.folder / "out").exists())
        subprocess.run(["bash", "-n"], input=printed, text=True, check=True)

    def test_a_verbs_job_holds_its_largest_point(self):
        printed = self.script("--backend", "verbs", *settings(
            platform__ranks_per_node=5, engine__progress_thread="polling"))
        for directive in ("--nodes=7", "--ntasks-per-node=5", "--cpus-per-task=2",
                          "--threads-per-core=1"):
            self.assertIn(f"#SBATCH {directive}\n", printed)
        self.assertIn("exec srun ", printed)

    def test_bad_input_is_refused_before_anything_is_queued(self):
        submit = ["submit", self.write(STUDY), "--out", "out", "--shards"]
        self.assert_refused([*submit, 7], "use fewer")
        self.assert_refused([*submit, 2, "--set", "engine.poling=full"], "engine.polling")
        self.assert_refused([*submit, 2, "--", "--array=1-9"], "--shards")
        self.assert_refused([*submit, 2], "--dry-run", env={"PATH": str(self.folder)})


class OnSlurm(CliTest):
    @classmethod
    def setUpClass(cls):
        cls.env = cls.enterClassContext(private_slurm())

    def submit(self, folder, *options, status=0):
        return self.pollab("submit", "study.toml", "--shards", 2, "--out", folder, *options,
                           env=self.env, status=status)

    def wait_for_jobs(self):
        wait_until(lambda: slurm_says(self.env, "squeue", "-h") == "", "the jobs")

    def test_the_merge_equals_one_machines_run(self):
        self.pollab("run", self.write(STUDY), "--out", "whole")
        self.assertIn("did not take", self.submit(AWKWARD, "--", "-p", "none", status=2).stderr)
        self.submit(AWKWARD, "--prologue", "echo prologue ran", "--", "--time=5")
        self.write("the scenario was edited while the jobs were queued")
        self.wait_for_jobs()

        out = self.folder / AWKWARD
        self.assertEqual((out / "results.csv").read_bytes(),
                         (self.folder / "whole/results.csv").read_bytes())
        self.assertIn("prologue ran", (out / "slurm/shard-2.log").read_text())
        self.assertEqual(list(self.folder.rglob("ran")), [])
        self.write(STUDY)
        self.assertIn("--resume", self.submit(AWKWARD, status=2).stderr)

    def test_force_loses_nothing_until_the_new_sweep_has_replaced_it(self):
        out = self.folder / "out"
        self.write(STUDY)
        self.submit("out")
        self.wait_for_jobs()
        before = contents(out)
        self.write(STUDY.replace("[2, 8, 32]", "[4, 5]"))
        self.assertIn("slurm/plan --shards 2", self.submit("out", "--resume", status=2).stderr)
        self.submit("out", "--force", "--", "-p", "none", status=2)
        self.assertEqual(contents(out), before)

        self.submit("out", "--force", "--prologue", "exit")
        self.wait_for_jobs()
        self.assertFalse((out / "results.csv").exists())
        self.assertEqual((out / "before-force/1/results.csv").read_bytes(), before["results.csv"])

        self.submit("out", "--resume")
        self.wait_for_jobs()
        self.assertEqual(parse_csv((out / "results.csv").read_text()), self.rows("study.toml"))
        self.assertFalse((out / "before-force").exists())

    def test_resuming_finishes_a_lost_shard_and_keeps_rows_that_hang(self):
        self.write('ranks = 3\nworkload.pattern = "wrong-wait"\n'
                   'engine = {fast_path = "always", polling = ["waited", "full"]}\n')
        self.submit("out", "--prologue", '[ "$SLURM_ARRAY_TASK_ID" != 2 ] || exit')
        self.wait_for_jobs()
        self.assertIn("missing", (self.folder / "out/slurm/merge.log").read_text())
        self.assertFalse((self.folder / "out/results.csv").exists())

        self.submit("out", "--resume")
        self.wait_for_jobs()
        rows = parse_csv((self.folder / "out/results.csv").read_text())
        self.assertEqual(column(rows, "status"), ["hang", "ok"])
