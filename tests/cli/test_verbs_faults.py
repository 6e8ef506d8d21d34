"""The verbs backend on the simulated device's adapters, at awkward sites, and under faults."""
# labels: release-only
import os
import re
import subprocess

from mpi_support import FREE_COMPUTATION, PROGRAMS, MpiTest, build
from support import POLLAB, ROOT, parse_csv, settings

# Every fault at every call takes minutes for each adapter, so CI takes a sample. This variable
# lists the adapters on which to leave nothing out.
EXHAUSTIVE = os.environ.get("POLLAB_EVERY_FAULT", "").split()


def adapters(*for_ci):
    return EXHAUSTIVE or for_ci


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
        self.assertNotRegex(job.error, "WRONG|hang|deadlock|no progress")
        if "killed rank" not in job.fault:
            self.assertNotIn("crashed", job.error)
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
        keys = {"ranks": 17, "device__quirks": "few_queue_pairs"}
        cause = r"a node needs 17 queue pairs, and mlx5_0 has \d+ \(max_qp\)"
        self.assertRegex(self.right("pauses", 0, **keys).text, cause)
        self.failure(r"ibv_create_qp.*" + cause, **keys)

    def test_bytes_that_land_out_of_order(self):
        self.right("sizes", 5, device__quirks="unordered")


class Programs(VerbsTest):
    def check(self, name, *flags, **keys):
        program = build(PROGRAMS / f"{name}.c", *flags)
        with self.subTest(name, **keys):
            done = self.execute(3, program, backend="device",
                                options=(*FREE_COMPUTATION, *settings(**keys)))
            self.assertEqual(done.stdout, "passed\n")

    def test_one_sided_calls(self):
        for adapter in adapters("mlx5", "irdma"):
            self.check("one_sided", device__adapter=adapter)
            self.check("windows", device__adapter=adapter, engine__wait="block")

    def test_threads_that_call_at_once(self):
        for adapter in adapters("hfi1"):
            for wait in "spin", "block":
                self.check("thread_multiple", "-pthread", device__adapter=adapter,
                           engine__wait=wait)

    def test_atomics_go_to_an_adapter_that_has_them(self):
        for adapter, atomics in ("mlx5", 4), ("irdma", 0):
            job = self.right("everything", device__adapter=adapter)
            self.assertEqual(int(job.row["atomic_packets"]), atomics)


class Faults(VerbsTest):
    def sweep(self, kind, adapter, detail="", step=1):
        """The jobs in which the first, the second and so on is hit."""
        unhurt = self.right("everything", device__faults=f"{kind}:1000000", device__adapter=adapter)
        count = int(re.search(r"never fired: the job made (\d+)", unhurt.fault)[1])
        self.assertGreater(count, 1)
        for ordinal in range(1, count + 1, 1 if EXHAUSTIVE else step):
            job = self.job("everything", device__faults=f"{kind}:{ordinal}{detail}",
                           device__adapter=adapter)
            self.assertNotIn("never fired", job.fault)
            yield job

    def tally(self, label, jobs, cause_of):
        right = named = 0
        for job in jobs:
            right += job.is_right
            named += not job.is_right
            with self.subTest(label, fault=job.fault):
                if not job.is_right:
                    self.assertRegex(job.error, cause_of(job))
        print(f"{label}: {right} correct runs, {named} errors", flush=True)
        return right, named

    def test_the_failure_of_any_call_is_survived_or_named(self):
        for adapter in adapters("mlx5", "irdma"):
            counts = self.tally(f"call on {adapter}", self.sweep("call", adapter, step=7),
                                lambda job: re.search(r"failed (\w+)", job.fault)[1])
            self.assertNotIn(0, counts)

    def test_a_gid_that_cannot_be_read_is_not_replaced_by_one_that_leads_nowhere(self):
        jobs = (self.job(device__adapter="irdma", device__faults=f"call:{ordinal}")
                for ordinal in range(5, 9))
        _, named = self.tally("GIDs", jobs, lambda job: "ibv_query_gid_ex")
        self.assertGreater(named, 0)

    def test_a_port_that_goes_down_is_named(self):
        for adapter in adapters("irdma"):
            _, named = self.tally(f"port down on {adapter}",
                                  self.sweep("port_down", adapter, step=37),
                                  lambda job: "port (1 )?(is|went|has gone) down")
            self.assertGreater(named, 0)

    def test_a_port_that_comes_back_in_time_loses_nothing(self):
        for adapter in adapters("hfi1"):
            # Only a rank that is choosing its port may refuse.
            right, named = self.tally(f"port down for 300 ms on {adapter}",
                                      self.sweep("port_down", adapter, ":300ms", step=37),
                                      lambda job: "no RDMA port can be used")
            self.assertGreater(right, named)

    def test_a_rank_that_dies_is_named(self):
        for adapter in adapters("bnxt_re"):
            jobs = list(self.sweep("death", adapter, step=23))
            right, _ = self.tally(
                f"death on {adapter}", jobs,
                lambda job: re.search(r"rank \d", job.fault)[0] + " (failed|did not|crashed)")
            self.assertEqual(right, 0)
            # A rank that only waits for the dead one cannot tell, and the launcher ends it.
            found = sum("crashed" not in job.error for job in jobs)
            print(f"  of which the other rank found {found}", flush=True)
            self.assertGreater(found, 0)

    def test_any_datagram_may_be_lost_or_come_twice(self):
        for adapter in adapters("mlx5"):
            for kind in "lost_datagram", "repeated_datagram":
                _, named = self.tally(f"{kind} on {adapter}", self.sweep(kind, adapter),
                                      lambda job: "")
                self.assertEqual(named, 0)
        self.right(ranks=5, device__faults="lost_datagram:30% repeated_datagram:30%")
        self.failure("rank . did not answer within 60 s", device__faults="lost_datagram:1-")
