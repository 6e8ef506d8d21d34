"""A simulated rank has what a process has, or is told what it lacks."""
import textwrap

from mpi_support import BACKENDS, FREE_COMPUTATION, PROGRAMS, MpiTest, build
from support import settings

SHM = "--backend shm"
HEADERS = ("mpi.h", "fcntl.h", "fenv.h", "dlfcn.h", "err.h", "error.h", "pthread.h", "sched.h",
           "search.h", "semaphore.h", "signal.h", "stdio.h", "stdlib.h", "sys/file.h",
           "sys/resource.h", "sys/time.h", "sys/timeb.h", "sys/wait.h", "time.h", "unistd.h")


class SnippetTest(MpiTest):
    def program(self, body, *flags, before="", name="snippet.c"):
        """Runs the body between MPI_Init and MPI_Finalize, with `rank` and `MEET`, a barrier."""
        includes = "".join(f"#include <{header}>\n" for header in HEADERS)
        text = (f"#define _GNU_SOURCE 1\n{includes}#define MEET MPI_Barrier(MPI_COMM_WORLD)\n"
                f"static int rank;\n{textwrap.dedent(before)}\nint main(int argc, char** argv) {{\n"
                f"MPI_Init(0, 0), MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n{textwrap.dedent(body)}\n"
                "return MPI_Finalize(); }")
        return build(self.folder / self.write(text, name), *flags)

    def library(self, text, name):
        return build(self.folder / self.write(text, f"{name}.so.c"), "-shared")

    def lines(self, *command, **options):
        return sorted(self.execute(3, *command, **options).stdout.splitlines())


class OwnStateTest(SnippetTest):
    def assert_passes(self, program, simulated_options, **options):
        runs = [("shm", settings(engine__wait="block")),
                *(("sim", keys) for keys in simulated_options)]
        for backend, keys in runs:
            with self.subTest(backend=backend, keys=keys):
                done = self.execute(3, program, backend=backend, options=keys, **options)
                self.assertEqual(done.stdout, "passed\n")

    def test_what_posix_and_the_c_library_give_a_process(self):
        few_tests = settings(platform__literal_tests=10000)
        self.assert_passes(build(PROGRAMS / "process.c", "-lm"),
                           [few_tests, (*few_tests, *FREE_COMPUTATION,
                                        *settings(platform__ranks_per_node=2))], input="typed\n")

    def test_threads_timed_waits_and_the_cxx_library(self):
        self.assert_passes(build(PROGRAMS / "threads.cpp", "-std=c++20"), [(), FREE_COMPUTATION])

    def test_a_wait_that_no_thread_can_end_takes_simulated_time_alone(self):
        program = self.program("""
            sem_t never;
            struct timespec deadline = {time(0) + 86400};
            sem_init(&never, 0, 0);
            const int result = sem_timedwait(&never, &deadline);
            printf("%d %.0f\\n", result, MPI_Wtime());""")
        self.assertEqual(self.lines(program, options=FREE_COMPUTATION), ["-1 86400"] * 3)

    def test_a_wait_for_a_helper_is_charged(self):
        program = self.program("""
            pthread_t thread;
            pthread_create(&thread, 0, nap, 0), pthread_join(thread, 0);
            printf("%d\\n", MPI_Wtime() >= 0.02);""",
                               before="void* nap(void* none) { return usleep(30000), none; }")
        self.assertEqual(self.lines(program), ["1"] * 3)

    def test_a_wait_for_a_child_is_charged(self):
        program = self.program("""
            if (rank == 0) system("sleep 0.03");
            if (rank == 1) pclose(popen("sleep 0.03", "r"));
            if (rank == 2 && !fork()) usleep(30000), _exit(0);
            if (rank == 2) wait(0);
            printf("%d\\n", MPI_Wtime() >= 0.02);""")
        self.assertEqual(self.lines(program), ["1"] * 3)

    def test_a_sleep_gives_a_helper_time_only_while_it_lives(self):
        program = self.program("""
            pthread_t thread;
            struct timeb before, after;
            ftime(&before), pthread_create(&thread, 0, nap, 0), sleep(3600), ftime(&after);
            printf("%d %ld\\n", done, after.time - before.time);""", "-w", before="""
            _Atomic int done;
            void* nap(void* none) { return usleep(30000), done = 1, none; }""")
        self.assertEqual(self.lines(program, options=FREE_COMPUTATION), ["1 3600"] * 3)

    def test_a_rank_may_close_its_standard_streams_and_open_others(self):
        program = self.program("""
            if (rank) fclose(stdout), chdir(".");
            FILE* log = rank == 2 ? fopen("log", "w") : 0;
            MEET, printf("rank %d\\n", rank), fflush(stdout), MEET;
            if (log) dprintf(1, "first "), fputs("second", log);
            close(0), open("input", O_RDONLY), MEET;
            fprintf(stderr, "%d: %d %c\\n", rank, !rank && ferror(stdout), getchar());""")
        self.write("x", "input")
        for backend in BACKENDS:
            done = self.execute(3, program, backend=backend)
            self.assertEqual(done.stdout, "rank 0\n")
            self.assertEqual((self.folder / "log").read_text(), "first second")
            for rank in range(3):
                self.assertIn(f"{rank}: 0 x", done.stderr)

    def test_err_and_error_end_one_rank(self):
        program = self.program("""
            atexit(say_end), MPI_Finalize(), error(0, 0, "goes %s", "on");
            if (rank == 0) errx(0, "ends %d", rank);
            if (rank == 1) err(0, "ends %d", rank);
            sleep(1), error_at_line(7, 0, "file", 9, "ends %d", rank);""",
                               before='void say_end(void) { printf("%d\\n", rank); }')
        done = self.execute(3, program, status=7)
        self.assertEqual(sorted(done.stdout.split()), ["0", "1", "2"])
        for phrase in ("goes on", "ends 0", "ends 1", "file:9: ends 2"):
            self.assertIn(phrase, done.stderr)

    def test_a_ranks_rounding_changes_no_simulated_time(self):
        program = self.program("""
            if (argc > 1) fesetround(FE_UPWARD), feenableexcept(FE_INVALID | FE_DIVBYZERO);
            for (int round = 0; round < 50; round++) MEET;""", "-lm")
        options = (*FREE_COMPUTATION, *settings(platform__noise_duration="10us"))
        plain, upward = [self.rows_of(5, program, *words, options=options)
                         for words in ([], ["up"])]
        self.assertEqual(plain[0]["time_us"], upward[0]["time_us"])

    def test_each_kind_of_exit_runs_its_own_handlers(self):
        program = self.program("""
            on_exit(say_status, 0), at_quick_exit(say_quick), MPI_Finalize();
            (rank == 0 ? exit : rank == 1 ? quick_exit : _exit)(0);""", before="""
            void say_status(int status, void* none) { printf("%d status %d\\n", rank, status); }
            void say_quick(void) { printf("%d quick\\n", rank), fflush(stdout); }""")
        for backend in BACKENDS:
            self.assertEqual(self.lines(program, backend=backend), ["0 status 0", "1 quick"])

    def test_a_signal_that_only_another_rank_handles_ends_the_job(self):
        program = self.program("if (rank == 0) signal(SIGTERM, exit);\n"
                               "MEET; if (rank == 1) raise(SIGTERM); MEET;")
        self.assertIn("rank 1 crashed with signal 15", self.execute(3, program, status=1).stderr)

    def test_a_library_has_thread_locals_for_each_rank_and_may_be_opened_late(self):
        library = self.library("""\
            #include <mpi.h>
            #include <unistd.h>
            static _Thread_local int own;
            int keep(void) {
              MPI_Comm_rank(MPI_COMM_WORLD, &own), sleep(3600), MPI_Barrier(MPI_COMM_WORLD);
              return own;
            }""", "libkeep")
        program = self.program("""
            int (*keep)(void) = dlsym(dlopen("libkeep.so", RTLD_LAZY), "keep");
            printf("%d\\n", keep());""", f"-Wl,-rpath,{library.parent}")
        done = self.execute(3, program)
        self.assertEqual(sorted(done.stdout.split()), ["0", "1", "2"])


class OpenMpTest(SnippetTest):
    HALO = """
        int cell[100] = {0}, right = 0, threads = 0;
        #pragma omp parallel THREADS
        for (int step = 0; step < 5; step++) {
          #pragma omp master
          #pragma omp critical
          MEET, threads = omp_get_num_threads();
          #pragma omp barrier
          #pragma omp for
          for (int i = 0; i < 100; i++) cell[i]++;
        }
        for (int i = 0; i < 100; i++) right += cell[i] == 5;
        printf("%d %d\\n", right, threads);"""

    def halo(self, clause):
        return self.program(self.HALO, "-fopenmp", f"-DTHREADS={clause}", before="#include <omp.h>")

    def test_a_master_thread_may_communicate_inside_a_parallel_region(self):
        self.assertEqual(self.lines(self.halo("num_threads(2)")), ["100 2"] * 3)

    def test_a_rank_has_one_thread_unless_it_asks_for_more(self):
        program = self.halo("")
        done = self.execute(2, program, env={"OMP_NUM_THREADS": ""})
        self.assertEqual(done.stdout, "100 1\n" * 2)
        self.assertIn("OMP_NUM_THREADS", done.stderr)
        self.assertEqual(self.lines(program, env={"OMP_NUM_THREADS": "3"}), ["100 3"] * 3)


class InseparableTest(SnippetTest):
    def each(self, cases, before=""):
        """Yields one program's command for each statement, with the phrases that go with it."""
        program = self.program("\n".join(f"if (atoi(argv[1]) == {index}) {{ {case[0]}; }}"
                                         for index, case in enumerate(cases)), before=before)
        for index, (statement, *phrases) in enumerate(cases):
            yield statement, (program, index), phrases

    def test_what_all_ranks_share_is_named_once_with_a_remedy(self):
        for statement, command, phrases in self.each([
                ("if (!fork()) _exit(0)", "forked", SHM),
                ('system("true")', "started another program", SHM),
                ("pthread_t one; pthread_create(&one, 0, idle, 0), pthread_join(one, 0)",
                 "started a thread", "OMP_NUM_THREADS=1"),
                ('lockf(open("lock", O_CREAT | O_WRONLY, 0600), F_LOCK, 0)', "locked a file", SHM),
                ("cpu_set_t all; sched_getaffinity(0, sizeof all, &all);"
                 "sched_setaffinity(0, sizeof all, &all)", "chose its CPUs", "cores_per_node"),
                ("setitimer(ITIMER_PROF, &(struct itimerval){0}, 0)", "host time", "alarm"),
                ("setrlimit(RLIMIT_NOFILE, &(struct rlimit){9, 9})", "not enforced", SHM),
                ("struct rlimit stack; getrlimit(RLIMIT_STACK, &stack), stack.rlim_cur *= 2;"
                 "setrlimit(RLIMIT_STACK, &stack)", "enlarge", "platform.stack_bytes")],
                before="void* idle(void* none) { return none; }"):
            with self.subTest(statement=statement):
                errors = self.execute(3, *command).stderr
                self.assertEqual(errors.count("warning: rank "), 1, errors)
                for phrase in phrases:
                    self.assertIn(phrase, errors)

    def test_what_would_go_wrong_or_hang_stops_the_job(self):
        for statement, command, phrases in self.each([
                ('execlp("true", "true", NULL)', "exec", SHM),
                ("pthread_exit(0)", "main thread", SHM),
                ("int first = getpid(); MPI_Bcast(&first, 1, MPI_INT, 0, MPI_COMM_WORLD);"
                 "if (rank == 1) kill(first, SIGUSR1)", "signal to another rank", SHM),
                ("hcreate(9)", "hcreate_r"),
                ("pthread_t one; pthread_create(&one, 0, meet, 0), pthread_join(one, 0)",
                 "thread that it started called MPI_Barrier", "MPI_THREAD_FUNNELED"),
                ('flock(open("lock", O_CREAT, 0600), LOCK_EX), MEET', "waited on a lock", SHM)],
                before="void* meet(void* none) { return MEET, none; }"):
            with self.subTest(statement=statement):
                done = self.execute(3, *command, status=1,
                                    options=settings(engine__stall_timeout="1s"))
                for phrase in phrases:
                    self.assertIn(phrase, done.stderr)

    def test_a_long_stay_outside_mpi_gets_a_warning(self):
        program = self.program('if (rank == 1) fgetc(popen("sleep 3", "r"));')
        done = self.execute(2, program, options=settings(engine__stall_timeout="1s"))
        self.assertRegex(done.stderr, f"rank 1: it has not called MPI.*{SHM}")

    def test_a_librarys_globals_are_named_once_a_rank_writes_to_them(self):
        library = self.library("static int kept;\n"
                               "int keep(int value) { return value ? kept = value : kept; }",
                               "libstate")
        program = self.program("MEET, keep(argc > 1 && rank == 2), MEET;", library,
                               before="int keep(int);")
        self.assertNotIn("libstate", self.execute(3, program).stderr)
        self.assertRegex(self.execute(3, program, "write").stderr,
                         f"global variables of .*libstate.so.*statically; {SHM}")
