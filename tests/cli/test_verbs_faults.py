"""The verbs backend on the simulated device's adapters, at awkward sites, and under faults."""
# labels: release-only
import os
import re
import subprocess

from mpi_support import FREE_COMPUTATION, MpiTest, build
from support import POLLAB, ROOT, parse_csv, settings

ADAPTERS = ("mlx5", "hfi1", "bnxt_re", "irdma")
# Every fault at every call of every adapter takes minutes. CI takes the failure of every call on
# the two that differ most, and samples the rest.
EXHAUSTIVE = "POLLAB_EVERY_FAULT" in os.environ


class Job:
    def __init__(self, done, ranks):
        self.status, self.text = done.returncode, done.stderr
        self.is_right = done.returncode == 0 and self.text.count(" is right") == ranks
        self.row = parse_csv(done.stdout)[0] if self.is_right else None
        self.fault = " ".join(re.findall(r"device\.faults: (.*)", self.text))
        # The device's own account of the fault must not pass for the backend's.
        self.error = "\n".join(line for line in self.text.splitlines()
                               if "device.faults" not in line)

    def asked(self, name):
        return sorted(map(int, re.findall(rf"\b{name}=(\d+)", self.text)))


class VerbsTest(MpiTest):
    def job(self, *arguments, ranks=2, report=False, **keys):
        """Whatever else happens, it ends, and with no wrong byte."""
        program = build(ROOT / "tests/device/verbs_backend.c", "-O2", "-rdynamic")
        keys = {"device__adapter": "mlx5", "engine__ring_threshold": 2, **keys}
        done = subprocess.run(
            [POLLAB, "exec", "-n", str(ranks), "--backend", "device", "--format", "csv",
             *FREE_COMPUTATION, *settings(**keys), "--", program,
             *map(str, arguments or ["sizes"])],
            cwd=self.folder, text=True, capture_output=True, timeout=120,
            env={**os.environ, **({"REPORT": "1"} if report else {})})
        job = Job(done, ranks)
        self.assertNotRegex(job.error, "WRONG|crashed|hang|deadlock|no progress")
        self.assertTrue(job.is_right or job.status in (1, 2), job.text)
        return job

    def right(self, *arguments, **keys):
        job = self.job(*arguments, **keys)
        self.assertTrue(job.is_right, job.text)
        return job

    def failure(self, pattern, *arguments, **keys):
        job = self.job(*arguments, **keys)
        self.assertFalse(job.is_right)
        self.assertRegex(job.error, pattern)


class Adapters(VerbsTest):
    def test_inline_data_is_cut_to_what_is_granted(self):
        # The first grants less in silence, and the second refuses without an error number.
        for adapter, most in ("hfi1", 0), ("bnxt_re", 96), ("irdma", 101):
            with self.subTest(adapter=adapter):
                self.assertIn(f"cuts verbs.inline_bytes to {most}.",
                              self.right(device__adapter=adapter).text)
        self.assertNotIn("cuts", self.right().text)

    def test_each_peer_has_receives_of_its_own_without_a_shared_queue(self):
        job = self.right("incast", 100, ranks=4, device__adapter="irdma", engine__fast_path="off",
                         engine__receive_queue_entries=32)
        self.assertIn("has no shared receive queue", job.text)
        self.assertGreater(int(job.row["receiver_not_ready"]), 0)

    def test_a_dry_queue_grows_if_it_may_and_the_memory_is_there(self):
        def pinned_mib(**keys):
            job = self.right("incast", 400, engine__fast_path="off", **keys)
            return float(job.row["pinned_mib_per_rank"]), job.fault

        fixed, count = pinned_mib(device__faults="registration:1000")
        self.assertGreater(pinned_mib(verbs__receive_queue_limit=4096)[0], fixed + 1)
        later = int(re.search(r"made (\d+)", count)[1]) + 1
        size, fault = pinned_mib(verbs__receive_queue_limit=4096,
                                 device__faults=f"registration:{later}-")
        self.assertIn("failed ibv_reg_mr", fault)
        self.assertEqual(size, fixed)

    def test_a_receive_buffer_that_cannot_be_pinned_for_writing_is_copied_into(self):
        for protocol in "get", "put":
            job = self.right("unpinnable", engine__rendezvous=protocol)
            self.assertEqual(job.row["registration_failures"], "2")

    def test_a_constant_buffer_is_registered_but_its_key_is_not_kept(self):
        self.assertEqual(self.right("constant").row["registration_failures"], "0")

    def test_only_the_buffers_of_reads_have_relaxed_ordering(self):
        for protocol, relaxed in ("get", 2), ("put", 0):
            job = self.right(report=True, engine__rendezvous=protocol)
            self.assertEqual(job.asked("relaxed_buffers"), [relaxed] * 2)
            self.assertEqual(job.asked("strict_buffers"), [2 - relaxed] * 2)
            self.assertEqual(job.asked("relaxed_own"), [0, 0])

    def test_ranks_have_small_pages_for_rings_and_an_interrupt_each(self):
        job = self.right(ranks=4, report=True, platform__ranks_per_node=2,
                         engine__fast_path="always")
        self.assertEqual(job.asked("huge_own"), [0] * 4)
        self.assertEqual(job.asked("vector"), [0, 1, 2, 3])


class Sites(VerbsTest):
    def test_a_dead_port_and_a_management_device_are_passed_over(self):
        self.right(device__quirks="dead_port management_device")
        self.failure("mlx5_0 port 1: the port is down", device__quirks="dead_port", verbs__port=1)
        self.failure("only manages the subnet", device__quirks="management_device",
                     verbs__device="smi0")

    def test_nodes_that_list_their_partitions_in_different_orders(self):
        self.right(ranks=3, device__quirks="partitions")
        for index, cause in ((0, "both limited members of partition 0x7fff"),
                             (1, "rank 0's partition 0x800. is missing at index 1"),
                             (3, "no partition key at index 3")):
            self.failure(cause, device__quirks="partitions", verbs__pkey_index=index)

    def test_neighbours_that_are_slow_to_resolve_or_never_do(self):
        self.right(ranks=3, device__adapter="bnxt_re", device__quirks="slow_neighbours")
        # The first six changes are those of the two ranks' datagram pairs.
        job = self.right(device__adapter="bnxt_re", device__faults="state_change:7-16:ETIMEDOUT")
        self.assertIn("fired 10 times", job.fault)
        self.failure(r"connecting to rank . failed \(ibv_modify_qp .*timed out\); check that it",
                     device__adapter="bnxt_re", device__faults="state_change:7-:ETIMEDOUT")

    def test_too_few_queue_pairs_stop_only_a_job_that_needs_them(self):
        keys = {"ranks": 12, "platform__ranks_per_node": 6, "device__quirks": "few_queue_pairs"}
        cause = r"a node needs 42 queue pairs, and mlx5_0 has \d+ \(max_qp\)"
        self.assertRegex(self.right("pauses", 0, **keys).text, cause)
        self.failure(r"ibv_create_qp.*" + cause, **keys)

    def test_bytes_that_land_out_of_order(self):
        self.right("sizes", 5, device__quirks="unordered")


class Faults(VerbsTest):
    def sweep(self, kind, adapter, detail="", step=1, **keys):
        """The jobs in which the first, the second and so on is hit."""
        keys["device__adapter"] = adapter
        unhurt = self.right(device__faults=f"{kind}:1000000", **keys)
        count = int(re.search(r"never fired: the job made (\d+)", unhurt.fault)[1])
        self.assertGreater(count, 1)
        for ordinal in range(1, count + 1, 1 if EXHAUSTIVE else step):
            job = self.job(device__faults=f"{kind}:{ordinal}{detail}", **keys)
            self.assertNotIn("never fired", job.fault)
            yield job

    def adapters(self, *for_ci):
        return ADAPTERS if EXHAUSTIVE else for_ci

    def tally(self, label, jobs, cause_of):
        right = named = 0
        for job in jobs:
            right += job.is_right
            named += not job.is_right
            with self.subTest(label, fault=job.fault):
                if not job.is_right:
                    self.assertRegex(job.error, cause_of(job))
        print(f"{label}: {right} correct runs, {named} errors")
        return right, named

    def test_the_failure_of_any_call_is_survived_or_named(self):
        for adapter in self.adapters("mlx5", "irdma"):
            counts = self.tally(f"call on {adapter}", self.sweep("call", adapter),
                                lambda job: re.search(r"failed (\w+)", job.fault)[1])
            self.assertNotIn(0, counts)

    def test_a_port_that_goes_down_is_named(self):
        for adapter in self.adapters("irdma"):
            _, named = self.tally(f"port down on {adapter}",
                                  self.sweep("port_down", adapter, step=13),
                                  lambda job: "port (1 )?(is|went|has gone) down")
            self.assertGreater(named, 0)

    def test_a_port_that_comes_back_in_time_loses_nothing(self):
        for adapter in self.adapters("hfi1"):
            # Only a rank that is choosing its port may refuse.
            right, named = self.tally(f"port down for 300 ms on {adapter}",
                                      self.sweep("port_down", adapter, ":300ms", step=17),
                                      lambda job: "no RDMA port can be used")
            self.assertGreater(right, named)

    def test_a_rank_that_dies_is_named(self):
        for adapter in self.adapters("bnxt_re"):
            right, _ = self.tally(f"death on {adapter}", self.sweep("death", adapter, step=17),
                                  lambda job: re.search(r"rank \d", job.fault)[0])
            self.assertEqual(right, 0)

    def test_any_datagram_may_be_lost_or_come_twice(self):
        for adapter in self.adapters("mlx5"):
            for kind in "lost_datagram", "repeated_datagram":
                _, named = self.tally(f"{kind} on {adapter}", self.sweep(kind, adapter),
                                      lambda job: "")
                self.assertEqual(named, 0)
        self.right(ranks=5, device__faults="lost_datagram:30% repeated_datagram:30%")
        self.failure("rank . did not answer within 60 s", device__faults="lost_datagram:1-")
