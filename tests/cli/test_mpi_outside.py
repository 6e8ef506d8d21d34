# labels: release-only
"""The MPI library beside other people's tools, and at scale."""
import re
import subprocess

from mpi_support import BACKENDS, BIN, EXAMPLES, FREE_COMPUTATION, PROGRAMS, MpiTest, build
from support import ROOT, settings

HEADERS = ROOT / "mpi" / "include"
LIBRARY = BIN.parent / "lib" / "pollab" / "libmpi.so.12"


def output_of(*command):
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


class AbiTest(MpiTest):
    def test_every_constant_has_mpichs_value(self):
        names = set(re.findall(r"#define (MPI_[A-Z0-9_]+) ", (HEADERS / "mpi.h").read_text()))
        names -= {"MPI_VERSION", "MPI_SUBVERSION", "MPI_COMM_DUP_FN"}
        values = [*sorted(names), "sizeof(MPI_Status)", "offsetof(MPI_Status, MPI_SOURCE)",
                  "offsetof(MPI_Status, MPI_ERROR)", "sizeof(MPI_Aint)", "sizeof(MPI_Count)"]
        lines = "".join(f'printf("{value} %ld\\n", (long)({value}));\n' for value in values)
        source = self.folder / self.write("#include <mpi.h>\n#include <stddef.h>\n"
                                          f"#include <stdio.h>\nint main() {{{lines}}}", "abi.c")
        self.assertGreater(len(names), 150)
        self.assertEqual(output_of(build(source)), output_of(build(source, compiler="mpicc.mpich")))

    def test_every_function_has_its_twin_and_its_line_in_the_manual(self):
        symbols = output_of("nm", "-D", "--defined-only", LIBRARY)
        names = re.findall(r"^POLLAB_TWINS\(\w+, (\w+),", (HEADERS / "mpi_functions.h").read_text(),
                           re.MULTILINE)
        self.assertEqual(set(re.findall(r" (P?MPI_\w+)", symbols)),
                         {prefix + name for name in names for prefix in ("MPI_", "PMPI_")})
        manual = re.findall(r"\w+", (ROOT / "docs/reference/mpi.md").read_text())
        self.assertEqual(set(names) - set(manual), set())

    def test_netpipe_passes_its_integrity_check(self):
        done = self.execute(2, "NPmpich2", "-i", "-u", 100000, "-n", 5, "-o", "np.out",
                            backend="shm", options=("--out", "saved"))
        self.assertGreater(done.stderr.count("Integrity check passed"), 20)
        self.assertNotIn("failed", done.stderr)
        self.assertIn(",ok,", (self.folder / "saved" / "results.csv").read_text())
        self.assert_refused(["exec", "-n", 2, "--", "NPmpich2"], "MPICH", "pollab-mpicc", "shm")

    def test_programs_built_against_mpich_run_even_if_they_name_its_folder(self):
        folder = re.search(r"-L(\S+)", output_of("mpicc.mpich", "-show"))[1]
        program = build(PROGRAMS / "datatypes.c", f"-Wl,--disable-new-dtags,-rpath,{folder}",
                        compiler="mpicc.mpich")
        self.assertEqual(self.rows_of(2, program, backend="shm")[0]["status"], "ok")
        program = build(PROGRAMS / "statics.cpp", compiler="mpicxx.mpich")
        self.assertIn("made e1", self.execute(2, program, backend="shm").stdout)

    def test_a_program_linked_against_open_mpi_is_refused(self):
        program = build(EXAMPLES / "late_worker.c", compiler="mpicc.openmpi")
        for backend in BACKENDS:
            self.assert_refused(["exec", "-n", 2, "--backend", backend, "--", program],
                                "another MPI", "pollab-mpicc")


class BuildSystemTest(MpiTest):
    def test_what_find_mpi_builds_runs_on_every_backend(self):
        self.write(f"""\
            cmake_minimum_required(VERSION 3.18)
            project(app C CXX)
            set(CMAKE_CXX_STANDARD 17)
            find_package(MPI 3 REQUIRED)
            add_executable(behaviours "{PROGRAMS}/behaviours.c")
            target_link_libraries(behaviours MPI::MPI_C)
            add_executable(statics "{PROGRAMS}/statics.cpp")
            target_compile_definitions(statics PRIVATE WITHOUT_THREAD_LOCALS)
            target_link_libraries(statics MPI::MPI_CXX)
            """, "CMakeLists.txt")
        output_of("cmake", "-S", self.folder, "-B", self.folder / "b",
                  f"-DMPI_C_COMPILER={BIN}/pollab-mpicc", f"-DMPI_CXX_COMPILER={BIN}/pollab-mpicxx")
        output_of("cmake", "--build", self.folder / "b")
        for backend in BACKENDS:
            self.assertIn("made e1 2 3 4 t1", self.execute(2, "b/statics", backend=backend).stdout)
        done = self.execute(3, "b/behaviours", "own-state", "-x", "value")
        self.assertIn("counter=102", done.stdout)

    def test_an_executable_whose_thread_locals_cannot_be_copied_is_refused(self):
        self.assert_refused(["exec", "-n", 2, "--", build(PROGRAMS / "statics.cpp", "-pie")],
                            "thread-local", "pollab-mpicxx")

    def test_a_missing_function_fails_the_link_by_name(self):
        source = self.write("int MPI_File_open(); int main() { return MPI_File_open(); }", "io.c")
        done = subprocess.run([BIN / "pollab-mpicc", source], cwd=self.folder, text=True,
                              capture_output=True)
        self.assertNotEqual(done.returncode, 0)
        self.assertIn("MPI_File_open", done.stderr)


class ScaleTest(MpiTest):
    def test_8192_ranks_have_their_own_globals(self):
        done = self.behave(8192, "own-state", "-x", "value", options=FREE_COMPUTATION)
        self.assertIn("counter=8291", done.stdout)

    def test_by_default_a_hung_loop_times_out_and_ten_million_probes_are_all_made(self):
        program = build(PROGRAMS / "loops.c", "-O2")
        self.assertIn("timeout", self.execute(2, program, "test", "never", status=1).stderr)
        done = self.execute(2, program, "iprobe", "count", 10_000_000)
        self.assertEqual((done.stdout.split()[1], done.stderr), ("10000000", ""))

    def test_512_ranks_with_measured_computation_wait_for_a_late_sender_in_few_calls(self):
        done = self.execute(512, build(PROGRAMS / "loops.c", "-O2"), "test", "late", 10,
                            options=settings(platform__literal_tests=1))
        seconds, calls = map(float, done.stdout.split())
        self.assertAlmostEqual(seconds, 10, delta=0.5)
        self.assertLess(calls, 100_000)

    def test_a_list_of_members_too_long_for_one_packet_reaches_them_all(self):
        self.assertEqual(self.behave(4200, "split", options=FREE_COMPUTATION).stdout, "started\n")
