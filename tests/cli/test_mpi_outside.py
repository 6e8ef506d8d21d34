# labels: release-only
"""The MPI library beside other people's tools, and at scale."""
import re
import subprocess

from mpi_support import BACKENDS, EXAMPLES, FREE_COMPUTATION, PROGRAMS, MpiTest, build
from support import ROOT, settings

HEADERS = ROOT / "mpi" / "include"


def output_of(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


class AbiTest(MpiTest):
    def test_every_constant_has_mpichs_value(self):
        names = set(re.findall(r"#define (MPI_[A-Z0-9_]+) ", (HEADERS / "mpi.h").read_text()))
        names -= {"MPI_VERSION", "MPI_SUBVERSION", *(name for name in names if "DUP_FN" in name)}
        values = [*sorted(names), "sizeof(MPI_Status)", "offsetof(MPI_Status, MPI_SOURCE)",
                  "offsetof(MPI_Status, MPI_ERROR)", "sizeof(MPI_Aint)", "sizeof(MPI_Count)"]
        lines = "".join(f'printf("{value} %ld\\n", (long)({value}));\n' for value in values)
        source = self.folder / self.write("#include <mpi.h>\n#include <stddef.h>\n"
                                          f"#include <stdio.h>\nint main() {{{lines}}}", "abi.c")
        self.assertGreater(len(names), 150)
        self.assertEqual(output_of(build(source)), output_of(build(source, compiler="mpicc.mpich")))

    def test_netpipe_passes_its_integrity_check(self):
        done = self.execute(2, "NPmpich2", "-i", "-u", 100000, "-n", 5, "-o", "np.out",
                            backend="shm", options=("--out", "saved"))
        self.assertGreater(done.stderr.count("Integrity check passed"), 20)
        self.assertNotIn("failed", done.stderr)
        self.assertIn(",ok,", (self.folder / "saved" / "results.csv").read_text())
        self.assert_refused(["exec", "-n", 2, "--", "NPmpich2"], "MPICH", "pollab-mpicc", "shm")

    def test_a_program_linked_against_open_mpi_is_refused(self):
        program = build(EXAMPLES / "late_worker.c", compiler="mpicc.openmpi")
        for backend in BACKENDS:
            self.assert_refused(["exec", "-n", 2, "--backend", backend, "--", program],
                                "another MPI", "pollab-mpicc")


class ScaleTest(MpiTest):
    def test_8192_ranks_have_their_own_globals(self):
        done = self.behave(8192, "own-state", "-x", "value", options=FREE_COMPUTATION)
        self.assertIn("counter=8291", done.stdout)

    def test_by_default_a_hung_loop_times_out_and_ten_million_probes_are_all_made(self):
        program = build(PROGRAMS / "loops.c", "-O2")
        self.assertIn("timeout", self.execute(2, program, "test", "never", status=1).stderr)
        done = self.execute(2, program, "iprobe", "count", 10_000_000,
                            options=("--set", "workload.working_set=0"))
        self.assertEqual((done.stdout.split()[1], done.stderr), ("10000000", ""))

    def test_2048_ranks_that_each_give_up_after_20000_probes_make_them_all(self):
        done = self.execute(2048, build(PROGRAMS / "loops.c", "-O2"), "wildcard", "count", 20000,
                            options=FREE_COMPUTATION)
        self.assertEqual((done.stdout.split()[1], done.stderr), ("20000", ""))

    def test_512_ranks_with_measured_computation_wait_for_a_late_sender_in_few_calls(self):
        done = self.execute(512, build(PROGRAMS / "loops.c", "-O2"), "test", "late", 10,
                            options=settings(platform__literal_tests=1))
        seconds, calls = map(float, done.stdout.split())
        self.assertAlmostEqual(seconds, 10, delta=0.5)
        self.assertLess(calls, 100_000)

    def test_a_list_of_members_too_long_for_one_packet_reaches_them_all(self):
        self.assertEqual(self.behave(4200, "split", options=FREE_COMPUTATION).stdout, "started\n")
