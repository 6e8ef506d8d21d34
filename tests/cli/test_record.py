"""pollab record under Open MPI and MPICH, and the replay of what it writes."""
# labels: release-only
import textwrap

from mpi_support import FREE_COMPUTATION, PROGRAMS, build
from replay_support import ReplayTest, replaying
from support import contents, settings

SOURCE = PROGRAMS / "recorded.c"
OPEN_MPI = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--mca", "pml", "ob1",
            "--mca", "btl", "self,vader", "--mca", "mpi_yield_when_idle", "1"]
LAUNCHERS = {"openmpi": OPEN_MPI, "mpich": ["mpiexec.mpich", "-hosts", "127.0.0.1"]}


class RecordTest(ReplayTest):
    def record(self, ranks, name, *options, library="openmpi", out="trace", launch=(), **checks):
        program = build(SOURCE, "-Wno-stringop-overflow", compiler=f"mpicc.{library}")
        return self.pollab("record", "--out", out, *options, "--", *LAUNCHERS[library], *launch,
                           "-n", ranks, program, name, **checks)

    def executed(self, ranks, name, **keys):
        [row] = self.rows_of(ranks, build(SOURCE), name,
                             options=(*FREE_COMPUTATION, *settings(**keys)))
        return row

    def test_every_kind_of_call_replays_as_the_program_runs(self):
        for library, ranks in [("openmpi", 5), ("mpich", 2)]:
            with self.subTest(library=library):
                done = self.record(ranks, "everything", library=library, out=library)
                self.assertEqual(done.stdout, "passed\n")
                self.assertIn(f"of {ranks} ranks", done.stderr)
                keys = dict(engine__polling="targeted", engine__fast_path="always")
                program = self.executed(ranks, "everything", **keys)
                replay = self.replay(library, *FREE_COMPUTATION, **keys)
                self.assert_same_traffic(replay, program)
                self.assertAlmostEqual(float(replay["time_us"]) / float(program["time_us"]), 1,
                                       delta=0.05)
                self.assert_same_traffic(
                    self.replay(library, "--backend", "shm", engine__wait="block"), program)

    def test_a_request_of_isendrecv_stands_for_both_its_halves(self):
        self.record(2, "exchanges", library="mpich")
        replay, program = self.replay("trace", *FREE_COMPUTATION), self.executed(2, "exchanges")
        self.assert_same_traffic(replay, program)
        self.assertAlmostEqual(float(replay["time_us"]) / float(program["time_us"]), 1, delta=0.05)

    def test_a_spin_is_replayed_as_a_wait_however_long_that_now_is(self):
        self.record(2, "spins")
        free, half, whole = (self.replay("trace", platform__compute_scale=scale)
                             for scale in (0, 0.05, 0.1))
        self.assertLess(int(free["missed_probes"]), int(half["missed_probes"]))
        self.assertLess(int(half["missed_probes"]), int(whole["missed_probes"]))
        self.assertGreaterEqual(float(whole["time_us"]), 0.1 * 40_000 * 0.9)

    def test_a_counted_loop_makes_its_calls_and_keeps_its_work(self):
        self.record(1, "counted")
        row = self.replay("trace", platform__literal_tests=2000)
        self.assertEqual((row["missed_probes"], row["skipped_tests"]), ("5010", "0"))
        self.assertGreaterEqual(float(row["time_us"]), 10_000 * 0.9)

    def test_a_wildcard_leaves_alone_what_a_later_receive_needs(self):
        self.record(4, "race")
        self.assert_same_traffic(self.replay("trace", *FREE_COMPUTATION), self.executed(4, "race"))

    def test_ranks_on_another_node_get_the_recorder(self):
        agent = self.folder / self.write(textwrap.dedent("""\
            #!/bin/sh
            shift
            exec env -i PATH="$PATH" HOME="$HOME" sh -c "$*"
            """), "agent")
        agent.chmod(0o755)
        done = self.record(1, "counted", launch=["--mca", "plm_rsh_agent", agent,
                                                 "--host", "elsewhere"])
        self.assertIn("of 1 ranks", done.stderr)

    def test_a_call_that_cannot_be_replayed_is_named(self):
        done = self.record(2, "window", library="mpich", status=1)
        self.assertEqual(done.stdout, "passed\n")
        self.assertIn("cannot replay MPI_Win_allocate", done.stderr)
        self.assert_trace_refused("trace", "rank 0, event 2", "cannot replay MPI_Win_allocate")

    def test_a_recording_is_replaced_only_on_request_and_by_a_whole_one(self):
        self.record(2, "everything", library="mpich")
        before = contents(self.folder / "trace")
        self.assertIn("--force", self.record(1, "counted", library="mpich", status=2).stderr)
        failed = self.record(1, "abandons", "--force", library="mpich", status=3)
        self.assertIn("before MPI_Finalize", failed.stderr)
        self.assertLessEqual(before.items(), contents(self.folder / "trace").items())
        self.record(1, "counted", "--force", library="mpich")
        self.assertEqual(list(contents(self.folder / "trace")), ["rank-0.events"])
        self.pollab("run", *replaying("trace"))

    def test_a_command_without_mpi_records_nothing(self):
        done = self.pollab("record", "--out", "trace", "--", "true", status=1)
        self.assertIn("no rank was recorded", done.stderr)
        self.assert_refused(["record", "--out", "trace", "--", "./absent"], "cannot start ./absent")
