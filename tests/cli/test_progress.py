"""A long run shows its progress. Each run here is one that cannot end before the test has read
what it expects, so nothing is timed."""
import os
import pathlib
import re
import signal
import subprocess

from support import PINGPONG, POLLAB, TWO_VARIANTS, CliTest, settings

OFTEN = ["--progress-every", "1ms"]
ENDLESS = settings(workload__pattern="halo", ranks=8, workload__iterations=10_000_000)
LEFT = r"about [\d.]+ (s|min|h) left"

# With an argument, the two ranks say that they are a quarter and three quarters through. Then rank
# 0 waits for the end of its input.
WAITS_FOR_INPUT = r"""
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>
int main(int argc, char** argv) {
  int rank;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (argc > 1) MPI_Pcontrol(POLLAB_PROGRESS, 1 + 2 * rank, 4);
  sleep(2);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) getchar();
  return MPI_Finalize();
}
"""


class Progress(CliTest):
    def start(self, *arguments):
        process = subprocess.Popen([POLLAB, *map(str, arguments)], cwd=self.folder, text=True,
                                   stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                   stderr=subprocess.PIPE, start_new_session=True)
        self.enterContext(process)
        self.addCleanup(lambda: process.poll() is None and os.killpg(process.pid, signal.SIGKILL))
        return process

    def expect_line(self, process, pattern):
        most_lines = 100_000
        line = ""
        for _, line in zip(range(most_lines), process.stderr):
            if re.fullmatch(pattern, line.rstrip("\n")):
                return
        self.fail(f"no line was like {pattern}; the last was: {line}")

    def compile(self):
        subprocess.run([pathlib.Path(POLLAB).with_name("pollab-mpicc"),
                        self.write(WAITS_FOR_INPUT, "waits.c"), "-o", "waits"],
                       cwd=self.folder, check=True)
        return "./waits"

    def test_one_long_simulation_says_how_far_it_is(self):
        self.expect_line(
            self.start("run", self.write(PINGPONG), *ENDLESS, *OFTEN),
            rf"progress: [\d.]*[1-9]\d* ms simulated; \d+% done after \d+ s; {LEFT}")

    def test_simulations_at_once_share_one_line(self):
        self.expect_line(
            self.start("compare", self.write(PINGPONG + TWO_VARIANTS), *ENDLESS, *OFTEN,
                       "--jobs", 2),
            rf"progress: 0 of 2 runs have ended; \d+% done after \d+ s; {LEFT}")

    def test_a_run_counts_by_its_size(self):
        study = self.write(PINGPONG.replace("20", "[20, 10_000_000]"))
        process = self.start("run", study, *OFTEN, "--jobs", 1)
        self.expect_line(process, rf"progress: 1 of 2 runs have ended; .*; \d% done .*; {LEFT}")

    def test_a_search_shows_its_first_runs(self):
        self.expect_line(self.start("tune", self.write(PINGPONG), *ENDLESS, *OFTEN),
                         rf"progress: .*% done after \d+ s; {LEFT} in these runs")

    def test_a_program_gets_an_estimate_only_if_it_says_how_far_it_is(self):
        program = self.compile()
        for arguments, ending in ((["says"], rf"50% done after \d+ s; {LEFT}"),
                                  ([], r"running for \d+ s; no estimate of the time left")):
            process = self.start("exec", "-n", 2, *OFTEN, "--", program, *arguments)
            self.expect_line(process, rf"progress: 2\d\d\d\.\d+ ms simulated; {ending}")
            self.assertEqual(process.communicate()[0], "")
            self.assertEqual(process.returncode, 0)

    def test_a_replay_says_how_far_it_is(self):
        ranks, laps = 256, 100
        trace = "".join(f"{rank} init\n" + f"{rank} alltoall 8 8\n" * laps + f"{rank} finalize\n"
                        for rank in range(ranks))
        study = self.write('workload.pattern = "replay"\n', "replay.toml")
        self.expect_line(
            self.start("run", study, *settings(workload__trace=self.write(trace, "trace.txt")),
                       *OFTEN),
            rf"progress: .* ms simulated; [1-9]\d?% done after \d+ s; {LEFT}")

    def test_showing_it_changes_no_result_and_quiet_shows_none(self):
        study = [self.write(PINGPONG + TWO_VARIANTS), *settings(workload__iterations=2000),
                 "--format", "csv"]
        shown = self.pollab("run", *study, *OFTEN)
        quiet = self.pollab("run", *study, "--quiet")
        self.assertEqual(shown.stdout, quiet.stdout)
        self.assertIn("[2/2]", shown.stderr)
        self.assertNotRegex(quiet.stderr, r"progress: |\[\d/2\]")

    def test_a_bad_interval_is_refused(self):
        study = self.write(PINGPONG)
        self.assert_refused(["run", study, "--progress-every", "0s"], "--progress-every")
        self.assert_refused(["run", study, "--quiet", *OFTEN], "--quiet or --progress-every")
