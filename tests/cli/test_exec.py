"""pollab exec, the program workload, and what a simulated rank has of a process."""
import shutil

from mpi_support import BACKENDS, EXAMPLES, FREE_COMPUTATION, PROGRAMS, MpiTest, build
from support import column, parse_csv, settings


class EndingTest(MpiTest):
    def test_a_failure_names_its_rank_and_keeps_earlier_output(self):
        for backend in BACKENDS:
            for behaviour, status, phrase in [
                    ("abort", 7, "MPI_Abort"), ("abort-zero", 1, "code 0"),
                    ("exit-early", 5, "status 5"), ("status", 3, "status 3"),
                    ("bad-rank", 1, "MPI_Send failed: there is no rank 3"),
                    ("unsupported", 1, "MPI_Close_port failed"), ("deadlock", 1, "tag 42")]:
                with self.subTest(backend=backend, behaviour=behaviour):
                    patience = "300ms" if behaviour == "deadlock" else "60s"
                    done = self.behave(3, behaviour, backend=backend, status=status,
                                       options=settings(engine__stall_timeout=patience))
                    self.assertIn(phrase, done.stderr)
                    if behaviour != "deadlock" or backend == "sim":
                        self.assertIn("rank 1", done.stderr)
                        self.assertEqual(done.stdout, "started\n")

    def test_a_key_that_has_no_effect_is_named(self):
        done = self.execute(2, build(PROGRAMS.parent / "install" / "ring.c"), options=(
            "--set", "workload.bytes=64", "--set", "verbs.port=1"))
        self.assertIn("verbs.port has no effect on the backend sim.", done.stderr)
        self.assertIn("workload.bytes has no effect under workload.pattern=program.", done.stderr)

    def test_a_simulated_crash_names_its_rank(self):
        self.assertIn("rank 1", self.behave(3, "crash", status=1).stderr)
        self.assertRegex(self.behave(3, "overflow", status=1).stderr, "rank 1.*stack")

    def test_exit_ends_one_rank_and_runs_its_handlers(self):
        self.assertEqual(self.behave(3, "exit").stdout,
                         "started\ngoodbye 0\ngoodbye 1\ngoodbye 2\n")

    def test_a_missing_init_or_finalize_is_reported(self):
        for backend in BACKENDS:
            for behaviour, status, phrase in [("no-finalize", 0, "without calling MPI_Finalize"),
                                              ("desert", 1, "rank 1 exited"),
                                              ("too-soon", 1, "before MPI_Init"),
                                              ("no-init", 0, "without calling MPI_Init")]:
                with self.subTest(backend=backend, behaviour=behaviour):
                    done = self.behave(2, behaviour, backend=backend, status=status)
                    self.assertIn(phrase, done.stderr)


class ProcessTest(MpiTest):
    def test_globals_options_and_random_numbers_are_each_ranks_own(self):
        self.assertIn("counter=103", self.behave(4, "own-state", "-x", "value").stdout)

    def test_every_way_to_seed_gives_the_numbers_of_a_real_process(self):
        simulated, real = [sorted(self.behave(3, "draws", backend=backend).stdout.splitlines())
                           for backend in BACKENDS]
        self.assertEqual(simulated, real)
        self.assertEqual(len(set(real)), 4)

    def test_a_yield_gives_up_a_shared_core(self):
        one_core = settings(platform__ranks_per_node=2, platform__cores_per_node=1)
        [row] = self.rows_of(2, build(PROGRAMS / "behaviours.c"), "yields",
                             options=(*FREE_COMPUTATION, *one_core))
        # Without it, each of the 100 hops takes a time slice of 3 ms.
        self.assertLess(float(row["time_us"]), 15000)

    def test_a_rank_that_waits_outside_mpi_lets_the_others_run(self):
        for how in ("sleep", "poll", "yield", "clock"):
            with self.subTest(how=how):
                self.behave(3, "wait-for-file", how, options=FREE_COMPUTATION)
                self.assertTrue((self.folder / f"{how}-0").exists())

    def test_the_librarys_own_buffers_stay_registered(self):
        [row] = self.rows_of(4, build(PROGRAMS / "behaviours.c"), "scratch")
        self.assertGreater(int(row["rendezvous_messages"]), 0)
        self.assertEqual(row["registrations"], "0")

    def test_a_duplicate_that_fails_is_null(self):
        self.assertEqual(self.behave(2, "bad-copy").stdout, "started\n")

    def test_a_region_that_is_only_ended_gets_a_note(self):
        self.assertIn("MPI_Pcontrol(1)", self.behave(2, "only-stop").stderr)
        self.assertNotIn("MPI_Pcontrol(1)", self.behave(2, "region").stderr)

    def test_shared_globals_are_shared(self):
        source = self.folder / self.write("""\
            #include <mpi.h>
            #include <stdio.h>
            int arrived;
            int main(void) {
              MPI_Init(0, 0), arrived++, MPI_Barrier(MPI_COMM_WORLD), printf("%d", arrived);
              return MPI_Finalize();
            }""", "count.c")
        self.assertEqual(self.execute(3, build(source)).stdout, "111")
        self.assertEqual(self.execute(3, build(source), options=["--shared-globals"]).stdout, "333")

    def test_cxx_statics_and_exceptions_are_each_ranks_own(self):
        for backend in BACKENDS:
            done = self.execute(3, build(PROGRAMS / "statics.cpp"), backend=backend)
            self.assertEqual(sorted(done.stdout.splitlines()),
                             ["made e0 1 2 3 t0", "made e1 2 3 4 t1", "made e2 3 4 5 t2"])

    def test_a_forked_child_is_no_rank(self):
        for behaviour, status in [("fork-exit", 4), ("fork-return", 6), ("fork-borrowing", 127),
                                  ("fork-call", 1)]:
            done = self.behave(2, behaviour)
            self.assertEqual(done.stdout, f"started\nchild {status}\n")
        self.assertIn("rank 1: a process that it forked called MPI", done.stderr)

    def test_clocks_and_sleeps_follow_simulated_time(self):
        self.assertEqual(self.behave(1, "clocks", options=FREE_COMPUTATION).stdout,
                         "3601.0 3601 3601 3601 0\n")

    def test_a_shared_library_beside_the_program_sleeps_in_simulated_time(self):
        library = self.folder / self.write("""\
            #include <mpi.h>
            #include <unistd.h>
            int MPI_Finalize(void) { return sleep(3600), PMPI_Finalize(); }""", "libnap.so.c")
        built = build(library, "-shared")
        program = build(EXAMPLES / "late_worker.c", f"-L{built.parent}", "-lnap",
                        "-Wl,-rpath,$ORIGIN")
        shutil.copy(built, program.parent)
        [row] = self.rows_of(2, program)
        self.assertGreater(float(row["time_us"]), 3600e6)

    def test_computation_is_scaled(self):
        seconds = [float(self.behave(1, "compute", options=settings(platform__compute_scale=scale))
                         .stdout) for scale in (0, 0.01, 100)]
        self.assertLess(seconds[0], 1e-7)
        self.assertGreater(seconds[1], 1e-6)
        self.assertGreater(seconds[2], 100 * seconds[1])

    def test_arguments_arrive_as_typed(self):
        words = ["two words", "it's", "$HOME", "*", "", "-n", "--set", "a;b", "[1,2]", "é"]
        for backend in BACKENDS:
            self.assertEqual(self.behave(1, "echo", *words, backend=backend).stdout,
                             "".join(f"[{word}]\n" for word in words))


class ResultsTest(MpiTest):
    def test_results_cover_the_marked_region(self):
        self.behave(4, "region", options=("--out", "saved", *FREE_COMPUTATION))
        [row] = parse_csv((self.folder / "saved" / "results.csv").read_text())
        self.assertEqual((row["status"], row["messages"]), ("ok", "8"))
        self.assertAlmostEqual(float(row["time_us"]), 2000, delta=200)
        self.assertIn("--force", self.behave(4, "region", options=("--out", "saved"),
                                             status=2).stderr)
        self.assertEqual(self.rows("saved"), [row])

    def test_registrations_depend_on_a_ranks_own_allocations_alone(self):
        kept = ("malloc", "calloc", "aligned", "memalign", "new", "vector")
        for how in (*kept, "realloc", "mmap"):
            with self.subTest(how=how):
                [row] = self.rows_of(5, build(PROGRAMS / "buffers.cpp"), how,
                                     options=FREE_COMPUTATION)
                self.assertEqual(int(row["registrations"]), 5 * 2 * (1 if how in kept else 10))

    def test_the_layout_of_the_hosts_heap_changes_no_result(self):
        program = build(PROGRAMS / "collectives.c")
        rows = [self.rows_of(8, program, options=FREE_COMPUTATION, env={"GLIBC_TUNABLES": tunables})
                for tunables in ("", "glibc.malloc.tcache_count=0", "glibc.malloc.mxfast=0")]
        self.assertEqual(rows, [rows[0]] * 3)

    def test_a_failed_run_is_saved_as_one(self):
        self.behave(2, "abort", options=("--out", "saved"), status=7)
        [row] = parse_csv((self.folder / "saved" / "results.csv").read_text())
        self.assertEqual(row["status"], "error")

    def test_a_scenario_finds_its_program_and_sweeps_it(self):
        scenario = self.write((EXAMPLES / "conjugate-gradient.toml").read_text(), "a b/cg.toml")
        shutil.copy(build(EXAMPLES / "conjugate_gradient.c", "-lm"), self.folder / "a b")
        arguments = [scenario, *FREE_COMPUTATION, *settings(ranks="[1,8]", repetitions=1)]
        done = self.pollab("compare", *arguments, "--format", "csv")
        self.assertEqual(done.stderr.count("residual="), 8)
        rows = self.rows(*arguments)
        self.assertEqual(column(rows, "status"), ["ok"] * 8)
        self.assertEqual(rows, self.rows(*arguments))

    def test_one_run_with_measured_computation_settles_no_comparison(self):
        program = build(PROGRAMS / "behaviours.c")
        scenario = self.write(f'ranks = 1\n[workload]\npattern = "program"\n'
                              f'command = "{program} compute"\n'
                              '[[variant]]\nname = "one"\n[[variant]]\nname = "same"\n')
        once = [scenario, *settings(repetitions=1)]
        self.assertEqual(self.rows(*once, command="compare")[1]["verdict"], "no clear difference")
        self.assert_refused(["compare", *once, "--fail-if-slower", "5%"], "repetitions")
        self.pollab("compare", scenario, "--out", "saved")
        self.assertEqual(len(parse_csv((self.folder / "saved" / "results.csv").read_text())), 10)

    def test_the_solver_gives_one_answer_however_the_cube_is_divided(self):
        program = build(EXAMPLES / "conjugate_gradient.c", "-lm")
        self.assertEqual(self.execute(27, program, 4, 10).stdout,
                         self.execute(1, program, 12, 10, backend="shm").stdout)

    def test_sleeping_between_tests_frees_the_core_but_answers_later_than_blocking(self):
        def measure(*sources, options=()):
            done = self.execute(2, build(EXAMPLES / "late_worker.c", *sources),
                                options=(*FREE_COMPUTATION, *options))
            return [float(word.split("=")[1]) for word in done.stdout.split()]
        spinning = measure()
        blocking = measure(options=settings(engine__wait="block"))
        sleeping = measure(EXAMPLES / "sleep_and_test.c")
        self.assertLess(spinning[0], blocking[0])
        self.assertLess(5 * blocking[0], sleeping[0])
        self.assertGreater(spinning[1], 99)
        self.assertLess(max(blocking[1], sleeping[1]), 10)


class RefusalTest(MpiTest):
    def test_a_program_that_cannot_run_is_refused_with_the_remedy(self):
        self.write("int main() {}", "app.c")
        (self.folder / "cut").write_bytes(build(PROGRAMS / "behaviours.c").read_bytes()[:5000])
        (self.folder / "cut").chmod(0o755)
        for backend in BACKENDS:
            for program, phrase in [("./missing", "no program"), ("missing", "./missing"),
                                    ("./app.c", "not an executable"), ("./cut", "damaged"),
                                    ("true", "pollab-mpicc")]:
                with self.subTest(backend=backend, program=program):
                    self.assert_refused(["exec", "-n", 2, "--backend", backend, "--", program],
                                        phrase)

    def test_a_program_whose_main_cannot_be_found_is_refused_with_the_remedy(self):
        program = build(EXAMPLES / "late_worker.c", "-fvisibility=hidden", "-s")
        self.assert_refused(["exec", "-n", 2, "--", program], "main", "-fvisibility=hidden")

    def test_exec_makes_one_run_of_a_given_size(self):
        program = build(PROGRAMS / "behaviours.c")
        self.assert_refused(["exec", "--", program], "-n RANKS")
        self.assert_refused(["exec", "-n", 0, "--", program], "-n", "ranks")
        self.assert_refused(["exec", "-n", 2, "--set", "seed=[1,2]", "--", program], "one run")

    def test_a_scenarios_command_is_checked_and_never_given_to_a_shell(self):
        for command in ("./missing", "true > file", "true $(touch file)", "true 'open"):
            scenario = self.write(f'ranks = 2\n[workload]\npattern = "program"\n'
                                  f'command = "{command}"\n')
            self.assert_refused(["run", scenario], "study.toml:4", "workload.command")
        self.assertFalse((self.folder / "file").exists())
