"""While one command writes a folder or a file, every other that would write it is refused."""
import os
import signal
import subprocess

from support import PINGPONG, POLLAB, CliTest, column, contents, settings

STUDY = PINGPONG + "bytes = [8, 16, 32]\n"


class OneWriter(CliTest):
    def start_writer(self, *options):
        """A sweep that has saved a row, and then waits to open its second trace, a pipe."""
        os.mkfifo(self.folder / "trace.2.json")
        writer = subprocess.Popen(
            [POLLAB, "run", self.write(STUDY), "--jobs", "1", "--trace", "trace.json", *options],
            cwd=self.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True,
            start_new_session=True, env={**os.environ, "SLURM_JOB_ID": "4711"})
        self.addCleanup(writer.communicate)
        self.addCleanup(writer.kill)
        self.assertTrue(any("[1/3]" in line for line in writer.stderr))
        return writer

    def let_finish(self, writer, status=0):
        (self.folder / "trace.2.json").read_bytes()
        said = writer.stderr.read()
        self.assertEqual(writer.wait(), status, said)
        return said

    def test_every_other_writer_is_refused_and_told_who_it_is(self):
        self.pollab("run", self.write(PINGPONG, "other.toml"), "--out", "other")
        writer = self.start_writer("--out", "out")
        before = contents(self.folder / "out")
        for command in (["run", "other.toml", "--out", "out", "--force"],
                        ["run", "out", "--out", "out", "--resume"],
                        ["compare", "other.toml", "--out", "./out/"],
                        ["exec", "-n", 1, "--backend", "shm", "--out", "out", "--force", "true"],
                        ["merge", "other", "--out", "out", "--force"],
                        ["report", "out/run.json"],
                        ["submit", "other.toml", "--shards", 1, "--out", "out", "--force"],
                        ["run", "other.toml", "--trace", "trace.3.json"],
                        ["calibrate", "--published", "edr", "--out", "trace.3.json"]):
            self.assert_refused(command, f"is being written by process {writer.pid} of ",
                                os.uname().nodename, "Slurm job 4711")
        self.assertEqual(contents(self.folder / "out"), before)
        self.let_finish(writer)
        self.assertEqual(list(self.folder.rglob(".pollab*")) + list(self.folder.glob(".*")), [])

    def test_submit_leaves_a_shard_alone_while_it_runs(self):
        self.start_writer("--out", "out/shards/1")
        for option in "--force", "--resume":
            self.assert_refused(["submit", "study.toml", "--shards", 1, "--out", "out", option],
                                "shards/1 is being written by")

    def test_a_dead_writer_does_not_block_resuming(self):
        writer = self.start_writer("--out", "out")
        os.killpg(writer.pid, signal.SIGKILL)
        writer.stderr.read()
        self.assertTrue((self.folder / "out/.pollab-lock").exists())
        self.assertEqual(column(self.rows("out", "--out", "out", "--resume"), "status"), ["ok"] * 3)

    def test_a_writer_that_is_cancelled_leaves_no_lock(self):
        writer = self.start_writer("--out", "out")
        os.killpg(writer.pid, signal.SIGTERM)
        writer.stderr.read()
        self.assertEqual(list(self.folder.rglob("*.pollab-lock")), [])

    def test_a_writer_whose_folder_was_swapped_does_not_write_into_the_new_one(self):
        writer = self.start_writer("--out", "out")
        (self.folder / "out").rename(self.folder / "moved")
        self.pollab("run", "study.toml", "--out", "out", *settings(seed=2))
        before = contents(self.folder / "out")
        self.assertIn("has been moved", self.let_finish(writer, status=2))
        self.assertEqual(contents(self.folder / "out"), before)

    def test_a_sweep_stops_if_an_input_is_rewritten_under_it(self):
        platform = ('<?xml version="1.0"?>\n'
                    '<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">\n'
                    '<platform version="4.1"><cluster id="c" prefix="n" suffix="" radical="1-2" '
                    'speed="1Gf" bw="2GBps" lat="1us"/></platform>\n')
        topology = settings(platform__topology=self.write(platform, "net.xml"))
        whole = self.rows(self.write(STUDY), *topology)
        writer = self.start_writer("--out", "out", *topology)
        self.write(platform.replace("1us", "9us"), "next.xml")
        (self.folder / "next.xml").rename(self.folder / "net.xml")
        self.assertIn("net.xml changed while the sweep ran", self.let_finish(writer, status=2))
        self.assertEqual(self.rows("out", "--out", "out", "--resume"), whole)
        self.assertIn("net.xml has changed", self.pollab("run", "out").stderr)
