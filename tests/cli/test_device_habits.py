"""The simulated device's makes of adapter, quirks and faults, and the built-in workloads on it."""
# labels: release-only
import re

from mpi_support import FREE_COMPUTATION, MpiTest, build
from support import ROOT, parse_csv


def keys(**values):
    return [word for key, value in values.items()
            for word in ("--set", f"{key.replace('__', '.')}={value}")]


class HabitsTest(MpiTest):
    def play(self, case, ranks=1, status=0, **values):
        program = build(ROOT / "tests/device/verbs/habits.c", "-libverbs", compiler="cc")
        return self.execute(ranks, program, case, backend="device", status=status,
                            options=(*FREE_COMPUTATION, *keys(**values)))

    def facts(self, case, **values):
        return dict(line.split("=") for line in self.play(case, **values).stdout.splitlines())


class Adapters(HabitsTest):
    def test_each_make_has_its_own_habits(self):
        makes = "generic", "mlx5", "hfi1", "bnxt_re", "irdma"
        # EDOM is what errno held before. A pair's figures are its entries and its inline bytes.
        table = {
            "name": ("mlx5_0", "mlx5_0", "hfi1_0", "bnxt_re0", "irdma0"),
            "max_qp": ("131072", "131072", "32768", "65536", "4092"),
            "small": ("128,64", "102,124", "100,0", "128,64", "128,64"),
            "inline": ("EINVAL", "128,828", "100,0", "EDOM", "EINVAL"),
            "deepest": ("32768,0", "EINVAL", "16383,0", "65407,0", "4063,0"),
            "shared": ("0", "0", "0", "0", "EOPNOTSUPP"),
            "by_lid": ("0", "0", "0", "EINVAL", "EINVAL"),
            "in_order": ("1", "1", "0", "0", "0"),
            "long_inline": ("EINVAL", "ENOMEM", "EINVAL", "ENOMEM", "EINVAL"),
            "by_gid": ("arrives",) * 5,
            "atomic": ("0", "0", "0", "0", "EINVAL"),
            "event_on_arming": ("0", "1", "0", "0", "0"),
            "wrong_gid": ("unanswered",) * 5,
        }
        for column, make in enumerate(makes):
            with self.subTest(make=make):
                self.assertEqual(self.facts("make", device__adapter=make),
                                 {name: row[column] for name, row in table.items()})


class Quirks(HabitsTest):
    def test_a_dead_port_carries_nothing(self):
        self.assertEqual(self.facts("ports", device__quirks="dead_port"),
                         {"port1": "down,unanswered", "port2": "active,arrives"})

    def test_only_a_full_member_of_the_same_partition_is_heard(self):
        self.assertEqual(self.facts("partitions", device__quirks="partitions"),
                         {"0_to_0": "unanswered", "1_to_1": "arrives", "1_to_2": "unanswered"})

    def test_a_management_device_makes_no_pair(self):
        self.assertEqual(self.facts("pairs", device__quirks="management_device few_queue_pairs"),
                         {"smi0_0": "0,EOPNOTSUPP", "mlx5_0_0": "16,ENOMEM"})

    def test_the_ranks_of_an_adapter_share_its_pairs(self):
        for ranks_per_node, pairs in (1, 32), (2, 16):
            made = self.facts("pairs", ranks=2, device__quirks="few_queue_pairs",
                              platform__ranks_per_node=ranks_per_node)
            self.assertEqual(sum(int(one.split(",")[0]) for one in made.values()), pairs)

    def test_a_reader_who_trusts_the_last_byte_is_caught(self):
        for quirks, whole in ("", "1"), ("unordered", "0"):
            self.assertEqual(self.facts("order", device__quirks=quirks),
                             {"in_order": whole, "whole_at_last_byte": whole,
                              "whole_at_completion": "1"})

    def test_a_slow_neighbour_is_resolved_at_the_second_try(self):
        self.assertEqual(
            self.facts("neighbours", device__adapter="irdma", device__quirks="slow_neighbours"),
            {"own": "0", "first": "ETIMEDOUT", "second": "0"})


class Faults(HabitsTest):
    def test_the_nth_fails_with_its_error(self):
        done = self.play("registrations", device__faults="registration:3:EFAULT registration:39-")
        self.assertEqual(done.stdout, "failed=3:EFAULT,39:ENOMEM,40:ENOMEM,\n")
        self.assertIn("registration:3:EFAULT failed ibv_reg_mr of rank 0 with EFAULT", done.stderr)
        self.assertIn("fired 2 times in all", done.stderr)

    def test_counts_run_over_the_whole_job(self):
        done = self.play("registrations", ranks=3, device__faults="registration:120 call:9999")
        self.assertEqual(done.stdout.count("40:ENOMEM"), 1)
        # Five calls open the device.
        self.assertIn(f"call:9999 never fired: the job made {3 * (5 + 40)} verbs calls",
                      done.stderr)

    def test_a_seed_decides_a_chance(self):
        first, again, other = (
            self.facts("registrations", device__faults="registration:50%", seed=seed)["failed"]
            for seed in (1, 1, 2))
        self.assertEqual(first, again)
        self.assertNotEqual(first, other)
        self.assertIn(first.count(","), range(10, 31))

    def test_a_job_that_fails_names_its_fault(self):
        for fault, verb in (("call:2", "ibv_open_device"), ("queue_pair:2", "ibv_create_qp"),
                            ("state_change:6", "ibv_modify_qp")):
            self.assertIn(f"{fault} failed {verb} of rank 0",
                          self.play("order", status=1, device__faults=fault).stderr)

    def test_datagrams_are_lost_and_repeated(self):
        self.assertEqual(
            self.facts("datagrams", device__faults="lost_datagram:2 repeated_datagram:3"),
            {"arrived": "1334"})

    def test_a_port_goes_down_for_a_while(self):
        self.assertEqual(self.facts("outage", device__faults="port_down:5:50ms"),
                         {"during": "down,unanswered", "after": "active,arrives"})

    def test_the_others_outlive_a_death(self):
        done = self.play("registrations", ranks=2, status=137, device__faults="death:20")
        self.assertEqual(done.stdout, "failed=\n")
        self.assertRegex(done.stderr, r"death:20 killed rank \d, at its ibv_reg_mr")

    def test_bad_values_are_refused(self):
        for key, value, phrase in (
                ("faults", "fire:1", "choose among call, registration"),
                *(("faults", f"call{when}", "as in call:7")
                  for when in ("", ":0", ":-1", ":3-2", ":x", ":101%", ":nan%", ":" + "9" * 30)),
                ("faults", "call:1:ENOPE", "choose among ENOMEM"),
                ("faults", "death:1:EIO", "no third part"),
                ("faults", "port_down:1:soon", "port_down:1:soon"),
                ("faults", "call:1 " * 17, "at most 16"),
                ("quirks", "gremlins", "choose among dead_port"),
                ("quirks", "slow_neighbours", "needs Ethernet"),
                ("adapter", "mlx6", "mlx5")):
            with self.subTest(value=value):
                self.assert_refused(["exec", "-n", 1, "--backend", "device", "--set",
                                     f"device.{key}={value}", "--", "true"],
                                    f"device.{key}", phrase)


class Workloads(MpiTest):
    def run_on(self, backend, text, status=0, **values):
        done = self.pollab("run", self.write(text), "--backend", backend, "--format", "csv",
                           *keys(**values), status=status)
        return parse_csv(done.stdout)[0], done.stderr

    PINGPONG = 'ranks = 2\nworkload.pattern = "pingpong"\nengine.fast_path = "always"\n'

    def test_a_ping_pong_takes_what_it_does_under_sim(self):
        (simulated, _), (first, notes), (second, _) = (
            self.run_on(backend, self.PINGPONG) for backend in ("sim", "device", "device"))
        self.assertAlmostEqual(float(first["time_us"]) / float(simulated["time_us"]), 1, delta=0.1)
        self.assertEqual(first["time_us"], second["time_us"])
        self.assertEqual(first["ring_messages"], simulated["ring_messages"])
        self.assertNotIn("no effect", notes)

    def test_steps_reach_the_ranks_and_a_node_adds_up_its_own(self):
        text = """\
            ranks = 4
            workload = { pattern = "steps", iterations = 3, warmup = 1, step = [
                { name = "all", pattern = "alltoall" }, { name = "ring", pattern = "halo" }] }
            """
        alone, _ = self.run_on("device", text)
        self.assertEqual(alone["messages"], self.run_on("sim", text)[0]["messages"])
        _, notes = self.run_on("device", text, platform__ranks_per_node=2,
                               platform__max_queue_pairs=alone["queue_pairs_per_rank"])
        self.assertIn(f"a node needs {2 * int(alone['queue_pairs_per_rank'])} queue pairs", notes)

    def test_a_report_that_is_longer_than_a_socket_holds(self):
        row, _ = self.run_on("device", 'ranks = 1\nworkload.pattern = "barrier"\n',
                             workload__iterations=60000)
        self.assertEqual(row["status"], "ok")

    def test_a_loop_of_iterations_is_not_taken_for_a_wait(self):
        text = 'ranks = 1\nworkload.pattern = "barrier"\n'
        short, long = (self.run_on("device", text, workload__iterations=count)[0]["time_us"]
                       for count in (100, 10000))
        self.assertEqual(short, long)

    def test_checksums_see_through_bytes_that_land_out_of_order_and_flags_do_not(self):
        awkward = {"device__quirks": "unordered", "workload__bytes": 200}
        self.assertEqual(self.run_on("device", self.PINGPONG, **awkward)[0]["status"], "ok")
        row, _ = self.run_on("device", self.PINGPONG, 1, verbs__ring_framing="flags", **awkward)
        self.assertEqual(row["status"], "error")

    def test_a_lost_port_or_peer_ends_the_job_with_its_cause(self):
        _, notes = self.run_on("device", self.PINGPONG, device__faults="call:99999")
        calls = int(re.search(r"made (\d+) verbs calls", notes)[1])
        for fault in "port_down", "death":
            with self.subTest(fault=fault):
                row, notes = self.run_on("device", self.PINGPONG, 1,
                                         device__faults=f"{fault}:{calls - 100}")
                self.assertEqual(row["status"], "error")
                self.assertRegex(row["note"], "retr|port|SIGKILL|Killed")
