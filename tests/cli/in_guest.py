"""Commands that need an RDMA device. CTest runs this inside the Soft-RoCE guest."""
import pathlib

from private_slurm import private_slurm, slurm_says, wait_until
from support import PINGPONG, POLLAB, TWO_VARIANTS, CliTest, column, parse_csv, settings

PACKETS_SENT = pathlib.Path("/sys/class/infiniband/rxe0/ports/1/hw_counters/sent_pkts")
PATTERNS = pathlib.Path(POLLAB).parents[1] / "tests/bin/verbs_patterns"


class Verbs(CliTest):
    def test_exec_says_when_it_measured_only_shared_memory(self):
        for per_node in 1, 2:
            done = self.pollab("exec", "-n", 2, "--backend", "verbs",
                               *settings(platform__ranks_per_node=per_node), "--", PATTERNS,
                               "halo", 8, 2)
            self.assertEqual("measured shared memory" in done.stderr, per_node == 2)

    def test_submitted_shards_use_the_device_and_merge(self):
        packets_before = int(PACKETS_SENT.read_text())
        with private_slurm() as env:
            # Two nodes are asked for, so the one that there is takes both tasks.
            self.pollab("submit", self.write(PINGPONG + TWO_VARIANTS), "--backend", "verbs",
                        *settings(platform__ranks_per_node=1, repetitions=2), "--shards", 2,
                        "--out", "out", "--", "--nodes=1", "--ntasks-per-node=2", env=env)
            wait_until(lambda: slurm_says(env, "squeue", "-h") == "", "the jobs", seconds=600)
        logs = "".join(log.read_text() for log in sorted(self.folder.glob("out/slurm/*.log")))
        self.assertIn("merged 4 runs of 2 shards", logs)
        rows = parse_csv((self.folder / "out/results.csv").read_text())
        self.assertEqual(column(rows, "status"), ["ok"] * 4)
        self.assertEqual(column(rows, "ring_messages"), ["0", "0", "40", "40"])
        self.assertGreater(int(PACKETS_SENT.read_text()) - packets_before, 4 * 40)
