"""The pattern "replay", on SimGrid's traces and on a stored recording."""
import json
import random
import shutil

from mpi_support import FREE_COMPUTATION
from replay_support import STUDY, ReplayTest, replaying
from support import ROOT, column

# tests/mpi/recorded.c everything, on 3 ranks of Open MPI, in version 1 of the format.
RECORDING = ROOT / "tests/fixtures/recording-1"

PINGPONG = """\
0 init
1 init
0 compute 2e6
0 send 1 7 100 1
1 recv 0 7 100 1
1 isend 0 8 1e3
0 irecv 1 8 1e3
0 wait 1 0 8
1 waitall 1
0 finalize
1 finalize
"""


class SimGridTest(ReplayTest):
    def test_sizes_follow_the_datatypes_and_gaps_the_scale(self):
        trace = self.write(PINGPONG, "trace.txt")
        free, whole, triple = self.rows(*replaying(trace, platform__compute_scale=[0, 1, 3]))
        self.assertEqual((free["ranks"], free["messages"], free["message_bytes"]),
                         ("2", "2", "1400"))
        self.assertAlmostEqual(float(whole["time_us"]) - float(free["time_us"]), 2000, delta=1)
        self.assertAlmostEqual(float(triple["time_us"]) - float(whole["time_us"]), 4000, delta=1)

    def test_real_ranks_scale_the_gaps_too(self):
        trace = self.write(PINGPONG, "trace.txt")
        done = self.pollab("run",
                           *replaying(trace, engine__wait="block", platform__compute_scale=10),
                           "--backend", "shm", "--format", "json")
        self.assertGreaterEqual(json.loads(done.stdout)[0]["time_us"], 20_000)
        self.assertNotIn("no effect", done.stderr)

    def test_a_list_of_files_saved_on_windows_is_the_same_trace(self):
        for rank in "01":
            own = [line for line in PINGPONG.splitlines() if line.startswith(rank)]
            self.write(("\ufeff# mine\r\n" + "\r\n\r\n".join(own)).encode(),
                       f"run/files/{rank}.txt")
        self.write("elsewhere/files/0.txt\nelsewhere/files/1.txt\n", "run/list")
        self.assertEqual(self.replay("run/list")["time_us"],
                         self.replay(self.write(PINGPONG, "trace.txt"))["time_us"])

    def test_every_line_end_counts_once(self):
        for end in ("\r", "\r\n"):
            text = ("\n" + PINGPONG[:-11]).replace("\n", end)
            self.assert_trace_refused(self.write(text.encode(), "trace.txt"),
                                      "rank 1, event 4 (line 10)")

    def test_traces_are_swept_and_each_gives_its_ranks(self):
        self.write(PINGPONG, "study/two.txt")
        self.write("".join(f"{rank} allreduce 1 0 0\n" for rank in range(4)), "study/four.txt")
        study = self.write('[workload]\npattern = "replay"\ntrace = ["two.txt", "four.txt"]\n',
                           "study/study.toml")
        rows = self.rows(study)
        self.assertEqual(column(rows, "ranks"), ["2", "4"])
        self.assertEqual(column(rows, "message_bytes"), ["1400", "64"])

    def test_the_last_of_a_row_of_tests_waits(self):
        def trace(tests):
            return self.write("0 irecv 1 0 8\n" + "0 test 1 0 0\n" * tests + "0 compute 5e4\n"
                              "1 compute 1e5\n1 send 0 0 8\n", f"{tests}.txt")
        few, many = self.replay(trace(2)), self.replay(trace(5000))
        self.assertEqual(few["time_us"], many["time_us"])
        self.assertGreater(float(few["time_us"]), 150)

    def test_a_wildcard_is_polled_for_as_one(self):
        def probes(source):
            trace = self.write(f"0 recv {source} 0 8\n1 compute 1e5\n1 send 0 0 8\n"
                               + "".join(f"{rank} compute 0\n" for rank in range(2, 64)), "t.txt")
            return float(self.replay(trace, engine__polling="targeted",
                                     engine__fast_path="always")["time_us"])
        self.assertGreater(probes(-333), probes(1))

    def test_a_bad_trace_is_refused_with_the_rank_and_the_event(self):
        for text, *phrases in [
                (PINGPONG[:-11], "rank 1, event 4 (line 9)", "before finalize"),
                (PINGPONG.replace("0 7 100 1", "0"), "rank 1, event 2 (line 5)", "PEER TAG COUNT"),
                (PINGPONG.replace("1 recv 0 7", "1 recv 0 9"), "rank 0, event 4", "never comes"),
                (PINGPONG.replace("recv 0 7 100", "recv 0 7 99"), "rank 1, event 2",
                 "room for 396"),
                (PINGPONG.replace("wait 1 0 8", "wait 1 0 9"), "rank 0, event 5", "not under way"),
                ("0 send 1 0 8\n1 compute 1\n", "rank 0, event 1", "never receives"),
                ("0 compute 1\n1 recv 0 0 8\n", "rank 1, event 1", "rank 0, which ends"),
                ("0 send 5 0 8\n1 compute 1\n", "rank 0, event 1", "rank 5"),
                ("0 barrier\n1 compute 1\n", "rank 0, event 1", "MPI_Barrier", "rank 1"),
                ("0 bcast 8 0\n1 bcast 8 1\n", "rank 1, event 1", "with root 0 at rank 0, event 1"),
                ("0 alltoallv 2 1 1 2 1 1\n1 alltoallv 2 1 1 3 2 1\n", "disagree on the sizes"),
                ("0 send 0 0 3e9\n", "rank 0, event 1", "2 GiB"),
                ("0 send 0 0 2 -1\n", "rank 0, event 1", "not a predefined one"),
                ("0 compute nan\n", "rank 0, event 1", "not an amount"),
                ("0 Put 1 0 8\n", "rank 0, event 1", "cannot replay"),
                ("0 barrier\n2 barrier\n", "rank 1", "no events"),
                ("source,destination\n", "line 1", "neither a file nor an action"),
                ("", "no events")]:
            with self.subTest(text=text):
                self.assert_trace_refused(self.write(text, "trace.txt"), "trace.txt", *phrases)

    def test_the_keys_must_fit_the_trace(self):
        trace = self.write(PINGPONG, "trace.txt")
        self.assert_refused(["run", *replaying(trace, ranks=3)], "ranks", "has 2")
        self.assert_refused(["run", STUDY], "workload.trace")
        self.assert_trace_refused("absent", "no such file")
        self.assertIn("workload.iterations has no effect",
                      self.pollab("run", *replaying(trace, workload__iterations=5)).stderr)

    def test_results_keep_the_checksum_and_refuse_a_changed_trace(self):
        trace = self.write(PINGPONG, "trace.txt")
        self.pollab("run", *replaying(trace), "--out", "out")
        kept = json.loads((self.folder / "out/run.json").read_text())["inputs"]["workload_files"]
        self.assertEqual(kept[trace]["checksum"], "xxh128:eb21271c4422758424ab6ecdc3f9b3a1")
        self.assertIn("1 Gflop/s", self.pollab("run", "out").stderr)
        self.write(PINGPONG.replace("2e6", "3e6"), trace)
        self.assert_refused(["run", "out"], "has changed", "--set workload.trace=")
        self.assert_refused(["run", *replaying(trace), "--out", "out", "--resume"], trace)
        self.pollab("run", "out", "--set", f"workload.trace={trace}")


class StoredRecordingTest(ReplayTest):
    def setUp(self):
        super().setUp()
        shutil.copytree(RECORDING, self.folder / "trace")
        self.file = self.folder / "trace/rank-1.events"
        self.whole = self.file.read_bytes()

    def test_version_1_replays(self):
        row = self.replay("trace", *FREE_COMPUTATION)
        self.assertEqual((row["messages"], row["message_bytes"]), ("247", "2569504"))

    def test_a_cut_or_a_changed_byte_is_refused_with_the_rank_and_the_event(self):
        dice = random.Random(1)
        places = [0, len(self.whole) - 1, *dice.sample(range(60, len(self.whole)), 4)]
        for place in places:
            changed = bytes([self.whole[place] ^ 1 << dice.randrange(8)])
            for content in (self.whole[:place],
                            self.whole[:place] + changed + self.whole[place + 1:]):
                with self.subTest(place=place, cut=len(content) == place):
                    self.file.write_bytes(content)
                    self.assert_trace_refused("trace", "rank 1, event ")

    def test_files_that_do_not_belong_together_are_refused(self):
        self.file.write_bytes(self.whole.replace(b", run ", b", run 0x1", 1)[:200])
        self.assert_trace_refused("trace", "rank 1", "another run")
        shutil.copy(RECORDING / "rank-2.events", self.file)
        self.assert_trace_refused("trace", "rank 1", "holds rank 2")
        self.file.write_bytes(self.whole.replace(b"recording 1", b"recording 2", 1))
        self.assert_trace_refused("trace", "version 2")
        self.file.unlink()
        self.assert_trace_refused("trace", "rank 1", "cannot read rank-1.events")
