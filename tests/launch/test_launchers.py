"""Joining real launchers, and what signals leave behind."""

import os
import signal
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

FIXTURE = os.environ["FIXTURE"]
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--host", "localhost:3"]


def start(command, **variables):
    return subprocess.Popen(
        command, env={**os.environ, **variables}, text=True, start_new_session=True,
        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def finish(process):
    output, errors = process.communicate(timeout=120)
    return process.returncode, output, errors


def read_ranks(process, count):
    """The process ids of `count` lingering ranks, in rank order."""
    ranks = {}
    while len(ranks) < count:
        words = process.stdout.readline().split()
        if words[0] == "rank":
            ranks[int(words[1])] = int(words[3])
    return [ranks[rank] for rank in sorted(ranks)]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


class Launching(unittest.TestCase):
    def start_by_hand(self, count, *arguments):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        return [start([FIXTURE, *arguments], POLLAB_JOIN_DIR=folder.name,
                      POLLAB_PROCESS=str(index), POLLAB_PROCESSES=str(count),
                      POLLAB_LEAD_ADDRESS="127.0.0.1") for index in range(count)]

    def assert_sweep(self, process, launcher):
        status, output, errors = finish(process)
        self.assertEqual(status, 0, errors)
        self.assertEqual(output.splitlines(), [
            f"launcher={launcher}", "heard 2 0 1",
            "refused: this point has 4 ranks, but the launcher started 3 processes; "
            "start it with -n 4",
            "heard 1 0"])

    def assert_all_end(self, ranks):
        deadline = time.monotonic() + 10
        while any(is_running(pid) for pid in ranks):
            self.assertLess(time.monotonic(), deadline, "a rank is left behind")
            time.sleep(0.02)

    def test_a_sweep_runs_in_one_pmix_allocation(self):
        self.assert_sweep(start([*OPEN_MPI, "-n", "3", FIXTURE, "sweep", "3", "4", "2"]), "PMIx")

    def test_a_sweep_runs_in_one_pmi_allocation(self):
        launcher = ["mpiexec.mpich", "-hosts", "127.0.0.1", "-n", "3"]
        self.assert_sweep(start([*launcher, FIXTURE, "sweep", "3", "4", "2"]), "PMI")

    def test_a_sweep_runs_in_processes_started_by_hand(self):
        *others, last = self.start_by_hand(3, "sweep", "3", "4", "2")
        self.assert_sweep(last, "directory")
        self.assertEqual([finish(process) for process in others], [(0, "", "")] * 2)

    def test_every_launched_process_names_a_killed_rank(self):
        processes = self.start_by_hand(3, "linger", "3")
        ranks = [read_ranks(process, 1)[0] for process in processes]
        os.kill(ranks[1], signal.SIGKILL)
        self.assert_all_end(ranks)
        for status, _, errors in map(finish, processes):
            self.assertEqual(status, 1)
            self.assertIn("rank 1 was killed by signal 9", errors)

    def test_the_survivors_name_a_killed_launched_process(self):
        for victim in (0, 2):
            processes = self.start_by_hand(3, "linger", "3")
            ranks = [read_ranks(process, 1)[0] for process in processes]
            processes[victim].kill()
            self.assert_all_end(ranks)
            endings = [finish(process) for process in processes]
            del endings[victim]
            for status, _, errors in endings:
                self.assertEqual(status, 1)
                self.assertIn(f"rank {victim} is lost", errors)

    def test_ctrl_c_or_a_crash_leaves_nothing(self):
        for send, number in ((os.killpg, signal.SIGINT), (os.kill, signal.SIGKILL)):
            process = start(["env", "--default-signal", FIXTURE, "linger", "3"])
            ranks = read_ranks(process, 3)
            self.assertNotIn("/dev/shm", Path(f"/proc/{ranks[0]}/maps").read_text())
            send(process.pid, number)
            self.assertEqual(finish(process)[0], -number)
            self.assert_all_end(ranks)

    def test_a_lead_that_may_not_open_a_socket_for_each_process_says_so(self):
        status, _, errors = finish(start(
            ["prlimit", "--nofile=256", FIXTURE, "sweep", "2"], POLLAB_JOIN_DIR="/nowhere",
            POLLAB_PROCESS="0", POLLAB_PROCESSES="300", POLLAB_LEAD_ADDRESS="127.0.0.1"))
        self.assertEqual(status, 2)
        self.assertIn("ulimit -n -H", errors)

    def test_a_launcher_that_cannot_be_used_gets_a_remedy(self):
        for variables, remedy in (
                ({"SLURM_STEP_NUM_TASKS": "4"}, "--mpi=pmix"),
                ({"PMIX_RANK": "0", "POLLAB_PMIX_LIBRARY": "/nowhere.so"}, "POLLAB_PMIX_LIBRARY"),
                ({"SLURM_STEP_NUM_TASKS": "4", "SLURM_PROCID": "0", "SLURM_JOB_ID": "1",
                  "SLURM_STEP_NUM_NODES": "1", "POLLAB_JOIN_DIR": "/nowhere"}, "all tasks see"),
                ({"PMI_FD": "99", "PMI_RANK": "0", "PMI_SIZE": "2"},
                 "leave descriptor PMI_FD open"),
                ({"POLLAB_JOIN_DIR": "."}, "POLLAB_PROCESSES")):
            status, _, errors = finish(start([FIXTURE, "sweep", "2"], **variables))
            self.assertEqual(status, 2)
            self.assertIn(remedy, errors)


if __name__ == "__main__":
    unittest.main()
