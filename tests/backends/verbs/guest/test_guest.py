"""Everything that needs an RDMA device. scripts/test-verbs runs this inside the guest."""
import pathlib
import re
import subprocess
import sys
import time
import unittest

from support import PINGPONG, POLLAB, ROOT, CliTest, column, parse_csv, settings

BIN = pathlib.Path(POLLAB).parent
TEST_BIN = BIN.parent / "tests/bin"
COUNTERS = pathlib.Path("/sys/class/infiniband/rxe0/ports/1/hw_counters")
MPIRUN = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", 4]
VERBS = ["--backend", "verbs"]


def packets_sent():
    time.sleep(0.05)  # The kernel keeps a reading for 10 ms.
    return int((COUNTERS / "sent_pkts").read_text())


def unprivileged(locked_bytes):
    return ["prlimit", f"--memlock={locked_bytes}", "setpriv", "--bounding-set=-all"]


class GuestTest(CliTest):
    def setUp(self):
        super().setUp()
        self.started = time.monotonic()
        self.packets_before = packets_sent()

    def tearDown(self):
        self.assertEqual(list(pathlib.Path("/dev/shm").iterdir()), [])
        print(f"{time.monotonic() - self.started:.1f} s, {self.packets()} packets, ", end="",
              file=sys.stderr)

    def packets(self):
        return packets_sent() - self.packets_before

    def command(self, *words, status=0):
        done = subprocess.run(list(map(str, words)), cwd=self.folder, text=True,
                              capture_output=True, timeout=600)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done


class Device(GuestTest):
    def test_connections_queues_events_failures_and_memory_reuse(self):
        self.command(TEST_BIN / "verbs_guest_test", "--gtest_brief=1")


class Conformance(GuestTest):
    def conform(self, *options, launcher=()):
        done = self.command(*launcher, BIN / "pollab-conformance", *VERBS, *options)
        self.assertEqual(done.stdout.count("verbs, 4 ranks"), 1, done.stdout)

    def test_one_rank_to_a_node(self):
        for setup in ("targeted-block", "write-imm-put", "auto-churn", "threads/signal-rendezvous"):
            self.conform("--quick", "--only", setup, "--ranks-per-node", 1)
        self.assertGreater(self.packets(), 10000)

    def test_two_ranks_to_a_node(self):
        self.conform("--only", "doorbell-idle", "--ranks-per-node", 2,
                     "--set", "verbs.ring_framing=flags")
        self.assertGreater(self.packets(), 1000)

    def test_launched_through_pmix(self):
        self.conform("--only", "mvapich2", "--ranks-per-node", 2, launcher=MPIRUN)
        self.assertGreater(self.packets(), 1000)


class Runs(GuestTest):
    def test_a_local_launch_uses_the_device_and_says_which(self):
        done = self.pollab("run", self.write(PINGPONG), *VERBS, "--format", "csv",
                           *settings(engine__fast_path='["off", "always"]', repetitions=1))
        self.assertEqual(len(re.findall(r"using rxe0 port 1 .* GID 1 ", done.stderr)), 1)
        self.assertEqual(column(parse_csv(done.stdout), "ring_messages"), ["0", "40"])
        self.assertGreater(self.packets(), 80)
        # What docs/guide/cluster.md lists: the buffers, and then one ring.
        self.assertEqual([round(float(mib), 1) for mib in
                          column(parse_csv(done.stdout), "pinned_mib_per_rank")], [6.0, 6.1])

    def test_ranks_of_one_node_do_not_use_it(self):
        done = self.pollab("run", self.write(PINGPONG), *VERBS, *settings(
            platform__ranks_per_node=2, workload__bytes=100000, repetitions=1))
        self.assertIn("it measured shared memory", done.stderr)
        self.assertEqual(self.packets(), 0)

    def test_neighbours_that_cannot_read_each_other_copy(self):
        row, = self.rows(self.write(PINGPONG), *VERBS, *settings(
            platform__ranks_per_node=2, workload__bytes=100000, repetitions=1),
            env={"POLLAB_SINGLE_COPY": "0"})
        self.assertEqual(row["registrations"], "0")

    def test_an_mpi_program(self):
        done = self.pollab("exec", "-n", 4, *VERBS, *settings(platform__ranks_per_node=2),
                           "--", TEST_BIN / "verbs_patterns", "alltoall", 65536, 5)
        self.assertIn("alltoall", done.stdout)
        self.assertGreater(self.packets(), 500)

    def test_the_acceptance_script_leaves_its_evidence(self):
        self.command(ROOT / "scripts/hca-acceptance", "--bin", BIN, "--quick", "--checks-only",
                     "evidence")
        summary = (self.folder / "evidence/summary.txt").read_text()
        self.assertRegex(summary, r"ok +every run of the comparison used the device")
        report = (self.folder / "evidence/public/report.md").read_text()
        self.assertIn("# pollab on Soft-RoCE, which is not an HCA", report)
        self.assertNotIn("198.51.100.1", report)
        self.assertIn("rxe0 port 1", (self.folder / "evidence/comparison/rows.jsonl").read_text())
        rows = parse_csv((self.folder / "evidence/comparison/results.csv").read_text())
        self.assertEqual(set(column(rows, "status")), {"ok"})


class SetUp(GuestTest):
    def run_with_limit(self, locked_bytes, status, **keys):
        return self.command(*unprivileged(locked_bytes), POLLAB, "run", self.write(PINGPONG),
                            *VERBS, "--format", "csv", *settings(repetitions=1, **keys),
                            status=status)

    def test_too_little_lockable_memory_names_the_limit_and_the_need(self):
        self.assertRegex(self.run_with_limit(64 << 10, status=2).stderr,
                         r"needs 72\d\d KiB and the limit is 64 KiB.*ulimit -l")
        doctor = self.command(*unprivileged(64 << 10), POLLAB, "doctor", "--strict", status=2)
        self.assertIn("the limit is too low", doctor.stdout)

    def test_a_message_too_big_to_lock_is_copied(self):
        done = self.run_with_limit(8 << 20, status=0, workload__bytes="3 MiB",
                                   workload__iterations=1, workload__warmup=0)
        self.assertEqual(column(parse_csv(done.stdout), "registration_failures"), ["2"])

    def test_a_port_that_is_down_is_passed_over_or_refused(self):
        self.command("ip", "link", "add", "unplugged", "type", "dummy")
        self.command("rdma", "link", "add", "rxe1", "type", "rxe", "netdev", "unplugged")
        self.addCleanup(self.command, "rdma", "link", "delete", "rxe1")
        self.assert_refused(["run", self.write(PINGPONG), *VERBS, "--set", "verbs.device=rxe1"],
                            "rxe1 port 1: the port is down")
        doctor = self.command(*unprivileged(8 << 20), POLLAB, "doctor", "--strict").stdout
        for phrase in ("the port is down", "::ffff:198.51.100.1 (RoCE v2, routable)",
                       "would use rxe0", "Limit: 8 MiB", "On: the kernel reports"):
            self.assertIn(phrase, doctor)

    def test_a_node_needs_no_simulated_device_to_pass_the_doctor(self):
        self.command("cp", POLLAB, "alone")
        self.assertIn("device cannot run", self.command("./alone", "doctor", "--strict").stdout)

    def test_a_machine_without_a_device_is_refused(self):
        hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none /dev/infiniband && "$@"',
                  "sh", POLLAB]
        done = self.command(*hidden, "run", self.write(PINGPONG), *VERBS, status=2)
        self.assertIn("no RDMA device", done.stderr)
        self.assertIn("--backend shm", self.command(*hidden, "doctor").stdout)


if __name__ == "__main__":
    unittest.main()
