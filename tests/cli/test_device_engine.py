"""pollab's own engine on the simulated device, through the verbs backend."""
# labels: release-only
from mpi_support import EXAMPLES, FREE_COMPUTATION, PROGRAMS, MpiTest, build
from support import ROOT, settings

OURS = settings(device__library="pollab")


class Engine(MpiTest):
    def row(self, ranks, *command, backend="device", options=()):
        return self.rows_of(ranks, *command, backend=backend,
                            options=(*FREE_COMPUTATION, *options))[0]

    def assert_as_on_sim(self, ranks, *command, columns=("time_us",), options=()):
        simulated, real = (self.row(ranks, *command, backend=backend, options=options)
                           for backend in ("sim", "device"))
        for name in columns:
            self.assertAlmostEqual(float(real[name]) / float(simulated[name]), 1, delta=0.1,
                                   msg=f"{name}: {real[name]}, and {simulated[name]} on sim")
        return real

    def test_each_protocol_takes_as_long_as_on_sim(self):
        program = build(EXAMPLES / "patterns.c", "-O2")
        for size, path in (8, "always"), (8192, "off"), (100_000, "always"):
            with self.subTest(size=size, path=path):
                self.assert_as_on_sim(2, program, "pingpong", size, 2000 if size == 8 else 300,
                                      columns=("time_us", "messages"),
                                      options=settings(engine__fast_path=path))

    def test_threads_call_the_library_at_once(self):
        program = build(PROGRAMS / "thread_multiple.c", "-pthread")
        for wait in "spin", "block":
            with self.subTest(wait=wait):
                done = self.execute(2, program, backend="device",
                                    options=settings(engine__wait=wait))
                self.assertEqual(done.stdout, "passed\n")

    def test_a_scan_of_rings_costs_as_much_as_on_sim(self):
        program = build(EXAMPLES / "peers.c", "-O2")
        times = {}
        for polling in "full", "targeted":
            row = self.assert_as_on_sim(
                2, program, columns=("time_us", "ring_probes"),
                options=settings(engine__fast_path="always", engine__idle_rings=512,
                                 engine__polling=polling))
            self.assertEqual(row["blind_to_polling"], "false")
            times[polling] = float(row["time_us"])
        self.assertGreater(times["full"], 1.3 * times["targeted"])

    def test_a_progress_thread_runs_and_ends(self):
        for kind in "polling", "interrupt":
            with self.subTest(kind=kind):
                self.assert_as_on_sim(2, build(EXAMPLES / "peers.c", "-O2"),
                                      options=settings(engine__progress_thread=kind))

    def test_the_engines_keys_count_for_a_program_built_with_the_wrappers(self):
        done = self.execute(2, build(EXAMPLES / "patterns.c", "-O2"), "pingpong", 8, 10,
                            backend="device", options=settings(engine__fast_path="off"))
        self.assertNotIn("note:", done.stderr)

    def test_each_rank_has_its_own_streams_and_team(self):
        self.row(3, build(ROOT / "tests/device/own_process.c", "-fopenmp"))
        for rank in range(3):
            self.assertEqual((self.folder / f"log.{rank}").read_text(), f"{rank} 15 15\n")

    def test_a_program_built_against_mpich(self):
        program = build(EXAMPLES / "patterns.c", "-O2", compiler="mpicc.mpich")
        row = self.row(2, program, "pingpong", 8, 10, options=OURS)
        self.assertEqual((row["library"], row["messages"]), ("pollab", "20"))

    def test_python(self):
        self.write("""\
            from ctypes import CDLL, byref, c_int
            mpi, world, integer, add = CDLL("libmpich.so.12"), 0x44000000, 0x4c000405, 0x58000003
            rank, total = c_int(), c_int()
            mpi.MPI_Init(None, None)
            mpi.MPI_Comm_rank(world, byref(rank))
            mpi.MPI_Allreduce(byref(rank), byref(total), 1, integer, add, world)
            mpi.MPI_Finalize()
            assert total.value == 6
            """, "sum.py")
        self.assertEqual(self.row(4, "python3", "sum.py", options=OURS)["library"], "pollab")

    def test_a_program_that_never_joins_is_refused(self):
        self.assert_refused(("exec", "-n", 2, "--backend", "device", *OURS, "--", "true"),
                            "did not run on pollab's MPI library")
