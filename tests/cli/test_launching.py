"""Workloads and MPI programs under real launchers, and in containers."""
# labels: release-only
import os
import re
import resource
import shlex
import socket
import subprocess
import time

from mpi_support import PROGRAMS, MpiTest, build
from private_slurm import private_slurm, wait_until
from support import POLLAB, parse_csv, settings

STUDY = """\
ranks = 3
engine.wait = "block"
[workload]
pattern = "allreduce"
bytes = "256 KiB"
iterations = 2
warmup = 0
"""
HYDRA = ["mpiexec.mpich", "-hosts", "127.0.0.1"]
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--host", "localhost:3"]
# Every rank then has the same process number and the same addresses, and another host name.
CONTAINER = ["unshare", "--map-root-user", "--mount", "--ipc", "--uts", "--pid", "--kill-child",
             "--mount-proc", "setarch", "--addr-no-randomize", "sh", "-ec",
             'hostname "$(cat /proc/sys/kernel/random/uuid)"; mount -t tmpfs none /dev/shm; "$@"',
             "sh"]
COPIED_TWICE = "large messages were copied twice"


def facts(done):
    """What each rank of launched.c printed, in rank order."""
    return sorted((dict(word.split("=") for word in line.split())
                   for line in done.stdout.splitlines()), key=lambda rank: int(rank["rank"]))


class LaunchTest(MpiTest):
    env = {}

    def setUp(self):
        super().setUp()
        self.study = self.write(STUDY)

    def start(self, *command, **variables):
        process = subprocess.Popen(
            list(map(str, command)), cwd=self.folder, text=True, stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            env={**os.environ, "HOME": str(self.folder), **self.env, **variables})
        self.addCleanup(process.wait)
        self.addCleanup(process.terminate)
        return process

    def finish(self, process, status=0):
        output, errors = process.communicate(timeout=120)
        self.assertEqual(process.returncode, status, output + errors)
        return subprocess.CompletedProcess(process.args, status, output, errors)

    def workload(self, *options):
        return [POLLAB, "run", self.study, "--backend", "shm", "--format", "csv", *options]

    def assert_one_job(self, done, contained=False):
        [row] = parse_csv(done.stdout)
        self.assertEqual((row["status"], row["ranks"]), ("ok", "3"))
        self.assertEqual(float(row["registration_failures"]) > 0, contained)
        self.assertEqual(done.stderr.count(COPIED_TWICE), contained, done.stderr)

    def assert_launches(self, *launcher, **variables):
        program = [POLLAB, "exec", "-n", 3, "--backend", "shm", "--",
                   build(PROGRAMS / "launched.c")]
        for container in [], CONTAINER:
            with self.subTest(contained=bool(container)):
                prefix = [*launcher, "-n", 3, *container]
                self.assert_one_job(self.finish(self.start(*prefix, *self.workload(), **variables)),
                                    bool(container))
                done = self.finish(self.start(*prefix, *program, **variables))
                self.assertEqual([(rank["rank"], rank["ranks"]) for rank in facts(done)],
                                 [("0", "3"), ("1", "3"), ("2", "3")])
                self.assertEqual(COPIED_TWICE in done.stderr, bool(container), done.stderr)


class UnderSlurm(LaunchTest):
    @classmethod
    def setUpClass(cls):
        cls.env = cls.enterClassContext(private_slurm())

    def invitations(self):
        return list(self.folder.glob(".pollab-step-*"))

    def test_plain_srun(self):
        self.assert_launches("srun")
        self.assertEqual(self.invitations(), [])

    def test_pmix(self):
        self.assert_launches("srun", "--mpi=pmix")

    def test_pmi2(self):
        self.assert_launches("srun", "--mpi=pmi2")

    def test_an_srun_from_an_interactive_shell(self):
        shell = ["srun", "--pty", "-n", "3", "sh", "-c"]
        command = shlex.join(map(str, self.workload()))
        typed = f"{command} 2>alone.txt; srun --overlap -n 3 {command} >steps.csv"
        # Only the first task has the terminal, as with a user's shell.
        inside = shlex.join([*shell, f"[ $SLURM_PROCID != 0 ] || {{ {typed}; }}"])
        self.finish(self.start("script", "--quiet", "--return", "--command", inside, os.devnull))
        self.assertIn("without --pty", (self.folder / "alone.txt").read_text())
        [row] = parse_csv((self.folder / "steps.csv").read_text())
        self.assertEqual((row["status"], row["ranks"]), ("ok", "3"))

    def test_tasks_with_different_work_are_not_made_one_job(self):
        for option in "--set workload.iterations=1$SLURM_PROCID", "--shard $((SLURM_PROCID + 1))/3":
            command = shlex.join(map(str, self.workload(*settings(repetitions=3))))
            done = self.finish(self.start("srun", "-n", 3, "sh", "-c", f"{command} {option}"), 2)
            self.assertIn("process 1 was given other work", done.stderr)
            self.assertEqual(done.stdout, "")

    def test_tasks_may_choose_their_own_devices(self):
        command = shlex.join(map(str, self.workload()))
        self.assert_one_job(self.finish(self.start(
            "srun", "-n", 3, "sh", "-c", f"{command} --set verbs.device=mlx5_$SLURM_PROCID")))

    def test_a_pmi2_library_that_the_user_names(self):
        self.assert_one_job(self.finish(self.start(
            "srun", "--mpi=pmi2", "-n", 3, *self.workload(), POLLAB_PMI2_LIBRARY="libpmi2.so.0")))

    def test_an_mpirun_within_a_step_is_the_launcher(self):
        for port in [], ["-pmi-port"]:
            self.assert_one_job(self.finish(self.start(
                "srun", "--mpi=pmix", "-n", 1, *HYDRA, "-launcher", "fork", *port, "-n", 3,
                *self.workload())))

    def test_neither_a_stranger_nor_another_step_joins_a_waiting_step(self):
        late = 'until [ $SLURM_PROCID != 2 -o -e go ]; do sleep 0.1; done; exec "$@"'
        self.write(late, "late.sh")
        command = shlex.join(map(str, self.workload()))
        run = "srun --overlap -n 3"
        job = self.start("salloc", "--quiet", "-n", 3, "sh", "-c", (
            f"{run} sh late.sh {command} >first.csv & until [ -e other ]; do sleep 0.1; done; "
            f"{run} {command} && touch go; wait $!"))
        # After a failure, its shells would otherwise wait for ever.
        self.addCleanup(lambda: [self.write("", name) for name in ("go", "other")])
        wait_until(lambda: any(path.read_text() for path in self.invitations()), "the lead", 60)
        [invitation] = self.invitations()
        self.assertEqual(invitation.stat().st_mode & 0o777, 0o600)

        place = ("127.0.0.1", int(invitation.read_text().split(",")[2]))
        with socket.create_connection(place, 60) as silent:
            with socket.create_connection(place, 60) as guesser:
                guesser.sendall(b"a" * 40)
                self.assertEqual(guesser.recv(1), b"")
            self.write("", "other")
            self.assert_one_job(self.finish(job))
            self.assertEqual(silent.recv(1), b"")
        [row] = parse_csv((self.folder / "first.csv").read_text())
        self.assertEqual((row["status"], row["ranks"]), ("ok", "3"))


class UnderOthers(LaunchTest):
    def test_open_mpi(self):
        self.assert_launches(*OPEN_MPI)

    def test_hydra(self):
        self.assert_launches(*HYDRA)

    def test_hydra_with_a_port(self):
        self.assert_launches(*HYDRA, "-pmi-port")

    def test_a_step_ignores_an_invitation_that_others_could_have_written(self):
        step = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "3",
                "SLURM_STEP_NUM_NODES": "1"}
        with socket.create_server(("127.0.0.1", 0)) as impostor:
            planted = self.folder / ".pollab-step--7-0--"
            planted.write_text(f"x,{'a' * 40},{impostor.getsockname()[1]},127.0.0.1\n")
            planted.chmod(0o666)
            others = [self.start(*self.workload(), SLURM_PROCID=task, **step) for task in "12"]
            time.sleep(0.5)
            lead = self.start(*self.workload(), SLURM_PROCID="0", **step)
            self.assert_one_job(self.finish(lead))
        self.assertEqual([self.finish(task).stdout for task in others], ["", ""])
        self.assertFalse(planted.exists())

    def test_only_the_program_in_a_container(self):
        done = self.execute(3, *CONTAINER, build(PROGRAMS / "launched.c"), backend="shm")
        self.assertEqual(len(facts(done)), 3)
        self.assertIn(COPIED_TWICE, done.stderr)

    def test_ranks_on_networks_of_their_own_are_refused_shared_memory(self):
        done = self.execute(2, "unshare", "--map-root-user", "--net",
                            build(PROGRAMS / "launched.c"), backend="shm", status=2)
        self.assertIn("on the host's network", done.stderr)

    def test_control_traffic_grows_in_step_with_the_job(self):
        def bytes_for_each(ranks):
            done = self.finish(self.start(*HYDRA, "-n", ranks, *self.workload(*settings(
                ranks=ranks, workload__bytes=8)), POLLAB_CONTROL_BYTES="1"))
            counts = re.search(r"traffic: (\d+) bytes to join, and (\d+) since", done.stderr)
            return [int(count) / (ranks - 1) for count in counts.groups()]

        # Even four bytes for each pair of ranks would double the first.
        for few, many in zip(bytes_for_each(8), bytes_for_each(64)):
            self.assertLess(many, 1.2 * few)


class WhatARankGets(LaunchTest):
    def setUp(self):
        super().setUp()
        self.cpus = sorted(os.sched_getaffinity(0))[:2]
        if len(self.cpus) < 2:
            self.skipTest("needs two CPUs")

    def machine(self, shape):
        numbers = ",".join(map(str, self.cpus))
        return {"HWLOC_SYNTHETIC": f"{shape}(indexes={numbers})"}

    def cpus_of(self, ranks, *flags, **variables):
        done = self.execute(ranks, build(PROGRAMS / "launched.c", *flags), backend="shm",
                            env={**self.machine("package:1 core:2 pu:1"), **variables},
                            preexec_fn=lambda: os.sched_setaffinity(0, self.cpus))
        return [int(rank["cpus"]) for rank in facts(done)]

    def test_openmp_threads_are_never_left_on_one_cpu(self):
        self.assertEqual(self.cpus_of(1, "-fopenmp"), [2])
        self.assertEqual(self.cpus_of(2, "-fopenmp"), [2, 2])
        self.assertEqual(self.cpus_of(2, "-fopenmp", OMP_NUM_THREADS="2"), [2, 2])

    def test_a_note_says_when_openmp_leaves_ranks_unpinned(self):
        for threads in "12":
            done = self.execute(2, build(PROGRAMS / "launched.c", "-fopenmp"), backend="shm", env={
                **self.machine("package:1 core:2 pu:1"), "OMP_NUM_THREADS": threads},
                preexec_fn=lambda: os.sched_setaffinity(0, self.cpus))
            self.assertEqual("OMP_NUM_THREADS" in done.stderr, threads == "2", done.stderr)

    def test_a_launchers_binding_is_kept(self):
        first, second = self.cpus
        program = [POLLAB, "exec", "-n", 2, "--backend", "shm", "--",
                   build(PROGRAMS / "launched.c", "-fopenmp")]
        # Left to itself, pollab would seat them the other way round.
        done = self.finish(self.start(*HYDRA, "-bind-to", f"user:{second},{first}", "-n", 2,
                                      *program))
        self.assertEqual([(rank["cpus"], int(rank["on"])) for rank in facts(done)],
                         [("1", second), ("1", first)])

    def test_other_programs_divide_the_cores(self):
        self.assertEqual(self.cpus_of(1), [2])
        self.assertEqual(self.cpus_of(2), [1, 1])
        self.assertEqual(self.cpus_of(2, "-fopenmp", OMP_NUM_THREADS="1"), [1, 1])

    def test_ranks_on_one_cores_threads_are_noted(self):
        for shape, is_noted in (("package:1 core:1 pu:2", True), ("package:2 core:1 pu:1", False)):
            done = self.pollab(*self.workload(*settings(ranks=2))[1:], env=self.machine(shape),
                               preexec_fn=lambda: os.sched_setaffinity(0, self.cpus))
            self.assertEqual("hardware threads of one core" in done.stderr, is_noted, done.stderr)

    def test_the_soft_limit_on_locked_memory_is_raised(self):
        done = self.execute(2, build(PROGRAMS / "launched.c"), backend="shm", preexec_fn=lambda: (
            resource.setrlimit(resource.RLIMIT_MEMLOCK, (4096, 65536))))
        self.assertEqual([rank["lockable"] for rank in facts(done)], ["65536"] * 2)
