"""MPI's functions, through the programs in tests/mpi."""
from mpi_support import BACKENDS, EXAMPLES, PROGRAMS, MpiTest, build
from support import settings


class InterfaceTest(MpiTest):
    def check(self, name, least_ranks=1):
        program = build(PROGRAMS / f"{name}.c", "-Wall", "-Wextra", "-Werror")
        targeted = settings(engine__polling="targeted", engine__fast_path="always")
        for ranks, backend, options in [
                (1, "sim", ()), (2, "sim", ()), (9, "sim", targeted),
                (5, "sim", settings(engine__progress_thread="interrupt")),
                (3, "shm", settings(engine__wait="block"))]:
            if ranks < least_ranks:
                continue
            with self.subTest(ranks=ranks, backend=backend):
                done = self.execute(ranks, program, backend=backend, options=options)
                self.assertEqual(done.stdout, "passed\n")

    def test_point_to_point(self):
        self.check("point_to_point")

    def test_datatypes(self):
        self.check("datatypes")

    def test_collectives(self):
        self.check("collectives")

    def test_collectives_by_each_algorithm_on_shared_nodes(self):
        program = build(PROGRAMS / "collectives.c", "-Wall", "-Wextra", "-Werror")
        for keys in [
                {},
                dict(engine__allreduce="ring", engine__broadcast="binomial",
                     engine__barrier="recursive-doubling", engine__alltoall="linear"),
                dict(engine__allreduce="rabenseifner", engine__broadcast="scatter-allgather",
                     engine__collective_levels="two-level")]:
            with self.subTest(**keys):
                done = self.execute(8, program,
                                    options=settings(platform__ranks_per_node=3, **keys))
                self.assertEqual(done.stdout, "passed\n")

    def test_communicators(self):
        self.check("communicators")

    def test_environment(self):
        self.check("environment")

    def test_requests(self):
        self.check("requests")

    def test_introspection(self):
        self.check("introspection")

    def test_topologies(self):
        self.check("topologies")

    def test_intercommunicators(self):
        self.check("intercommunicators", least_ranks=2)

    def test_tools(self):
        program = build(PROGRAMS / "tools.c", "-Wall", "-Wextra", "-Werror")
        options = settings(engine__ring_slots=48, engine__polling="targeted")
        for backend in BACKENDS:
            with self.subTest(backend=backend):
                self.assertEqual(self.execute(2, program, backend=backend, options=options).stdout,
                                 "passed\n")

    def test_files(self):
        self.check("files")
        self.assertEqual(list(self.folder.glob("*data*")), [])

    def test_windows(self):
        self.check("windows")

    def test_one_sided(self):
        self.check("one_sided")

    def test_windows_on_shared_nodes(self):
        for name in ("windows", "one_sided"):
            program = build(PROGRAMS / f"{name}.c", "-Wall", "-Wextra", "-Werror")
            done = self.execute(7, program, options=settings(platform__ranks_per_node=3))
            self.assertEqual(done.stdout, "passed\n")

    def test_which_accesses_wait_for_a_target_that_is_outside_mpi(self):
        program = build(PROGRAMS / "busy_target.c")
        for kind, milliseconds, keys in [
                ("put", 0, {}), ("get", 0, {}), ("hinted-add", 0, {}), ("add", 10, {}),
                ("gapped-get", 10, {}), ("lock", 10, {}),
                ("add", 0, dict(engine__progress_thread="polling")),
                ("shared-add", 0, dict(platform__ranks_per_node=2)),
                ("watch", 10, dict(platform__ranks_per_node=2, platform__literal_tests=2000))]:
            with self.subTest(kind=kind, **keys):
                done = self.execute(2, program, kind,
                                    options=settings(platform__compute_scale=0, **keys))
                self.assertEqual(done.stdout, f"{milliseconds} ms\n")

    def test_a_signal_through_a_window_is_not_seen_before_it_is_given(self):
        program = build(PROGRAMS / "signal_time.c")
        for window, ranks_per_node in [("shared", 2), ("own", 2), ("own", 1)]:
            for way in ("put", "store"):
                with self.subTest(window=window, ranks_per_node=ranks_per_node, way=way):
                    done = self.execute(2, program, window, way,
                                        options=settings(platform__ranks_per_node=ranks_per_node))
                    self.assertEqual(done.stdout, "in time\n")
                    self.assertEqual("a plain store is seen" in done.stderr, window == "shared")

    def test_patterns_count_the_messages_that_the_engine_counts(self):
        program = build(EXAMPLES / "patterns.c")
        for backend in BACKENDS:
            for pattern, messages in [("pingpong", 6), ("halo", 72), ("allreduce", 24),
                                      ("alltoall", 36), ("incast", 9)]:
                for size in (8, 70000):
                    with self.subTest(backend=backend, pattern=pattern, size=size):
                        [row] = self.rows_of(4, program, pattern, size, 3, backend=backend)
                        self.assertEqual(int(row["messages"]), messages)
