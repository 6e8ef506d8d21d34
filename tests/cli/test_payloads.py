"""workload.payloads = false changes no figure. Its buffers have no memory, so a copy faults."""
from mpi_support import EXAMPLES, build
from replay_support import ReplayTest, replaying
from support import ROOT, settings

PATTERNS = ["pingpong", "pingpong-all", "bandwidth", "halo", "allreduce", "alltoall", "bcast",
            "incast", "wrong-wait", "flood", "late-sender", "late-receiver", "overlap",
            "probe-loop", "phases", "passive-lock", "matrix", "steps"]

WORKLOADS = f"""\
ranks = 9

[workload]
pattern = {PATTERNS}
iterations = 2
warmup = 2
window = 20
pause_passes = 1
delay = "20 us"
matrix = "{ROOT}/tests/fixtures/three-ranks.csv"

[[workload.step]]
name = "edges"
pattern = "halo"
bytes = 20000

[[workload.step]]
name = "faces"
pattern = "halo"
bytes = 20000
"""

ENGINES = [
    dict(workload__bytes=8, engine__fast_path="always", engine__ring_slots=2),
    dict(workload__bytes=200, platform__ranks_per_node=3),
    dict(workload__bytes=40000, engine__registration_cache_entries=2),
    dict(workload__bytes=40000, engine__rendezvous="put", platform__ranks_per_node=2,
         engine__allreduce="ring", engine__broadcast="scatter-allgather", engine__alltoall="bruck"),
]


class PayloadsTest(ReplayTest):
    def assert_same_figures(self, *arguments):
        checked = self.rows(*arguments)
        self.assertEqual({row["status"] for row in checked}, {"ok"})
        self.assertEqual(self.rows(*arguments, *settings(workload__payloads="false")), checked)

    def test_every_workload_gives_the_same_figures(self):
        path = self.write(WORKLOADS, "all.toml")
        for keys in ENGINES:
            with self.subTest(**keys):
                self.assert_same_figures(path, *settings(**keys))

    def test_a_replay_of_every_kind_of_call_gives_the_same_figures(self):
        self.assert_same_figures(*replaying(ROOT / "tests/fixtures/recording-1",
                                            engine__eager_limit=[16, 16384],
                                            platform__ranks_per_node=[1, 2]))

    def test_buffers_take_no_memory(self):
        path = self.write("ranks = 27\n[workload]\npattern = 'halo'\nbytes = '1 GiB'\n"
                          "iterations = 1\nwarmup = 0\npayloads = false\n"
                          "[platform]\nchunk_bytes = '1 MiB'\ntopology = 'switch'\n")
        [row] = self.rows(path)
        self.assertEqual(int(row["message_bytes"]), 6 * 27 << 30)

    def test_real_ranks_keep_their_payloads_and_say_so(self):
        path = self.write("ranks = 2\n[workload]\npattern = 'halo'\niterations = 2\n"
                          "payloads = false\n[engine]\nwait = 'block'\n")
        self.assertIn("workload.payloads has no effect on the backend shm",
                      self.pollab("run", path, "--backend", "shm").stderr)

    def test_a_program_keeps_its_payloads_and_says_so(self):
        done = self.execute(2, build(EXAMPLES / "patterns.c"), "halo", 40000, 2,
                            options=settings(workload__payloads="false"))
        self.assertIn("workload.payloads has no effect under workload.pattern=program", done.stderr)
