"""Verbs programs on the simulated device: what the calls promise, and how long they take."""
# labels: release-only
import re
import socket
import tomllib

from mpi_support import FREE_COMPUTATION, MpiTest, build
from support import ROOT

SCALES = {"ps": 1e-6, "ns": 1e-3, "us": 1}


def read_profile(name):
    """Times in microseconds, and bandwidths in GB/s."""
    with open(ROOT / "simmodels" / "profiles" / f"{name}.toml", "rb") as file:
        entries = tomllib.load(file)["parameters"]
    values = {}
    for key, entry in entries.items():
        number, _, unit = str(entry["value"]).partition(" ")
        if unit in SCALES or not unit:
            values[key] = float(number) * SCALES.get(unit, 1)
    return values


class Expected:
    """What a profile says of two nodes on one switch."""

    def __init__(self, name):
        values = read_profile(name)
        wire = 2 * values["link_latency"] + values["switch_latency"]
        self.write = values["post_cost"] + 2 * values["pcie_latency"] + wire
        self.send = self.write + values["receive_latency"] + values["completion_cost"]
        self.fetched_send = self.send + values["buffer_cost"] + values["fetch_latency"]
        self.read = self.write + values["pcie_latency"] + values["fetch_latency"] + wire
        self.bandwidth = values["link_bandwidth"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class DeviceTest(MpiTest):
    def on_device(self, ranks, *command, options=(), **checks):
        return self.execute(ranks, *command, backend="device",
                            options=(*FREE_COMPUTATION, *options), **checks)


class Semantics(DeviceTest):
    def test_the_verbs_keep_their_promises(self):
        program = build(ROOT / "tests/device/verbs/semantics.c", "-libverbs", compiler="cc")
        self.assertIn("20 cases passed", self.on_device(1, program).stdout)

    def test_libraries_of_other_providers_load(self):
        script = ("import ctypes\n"
                  "for name in 'mlx5', 'efa', 'rdmacm', 'fabric': ctypes.CDLL(f'lib{name}.so.1')")
        self.on_device(1, "python3", "-c", script)


class Times(DeviceTest):
    def pair(self, *command, profile="edr"):
        command = (*command, "-p", free_port())
        return self.on_device(2, *command, ":", *command, "node0",
                              options=("--set", f"platform.profile={profile}")).stdout

    def figure(self, *command, size, column, profile="edr"):
        """From the last line of perftest's results."""
        output = self.pair(*command, "-s", size, profile=profile)
        return float(re.findall(rf"^ *{size} +\d+ .*", output, re.M)[-1].split()[column])

    def assert_near(self, measured, expected):
        self.assertAlmostEqual(measured / expected, 1, delta=0.1, msg=f"{measured}, {expected}")

    def test_the_ping_pongs_of_rdma_core(self):
        for name, options in (("rc", ()), ("rc", ("-N",)), ("ud", ()), ("srq", ("-q", 1))):
            with self.subTest(name=name, options=options):
                output = self.pair(f"ibv_{name}_pingpong", "-c", "-s", 8, *options)
                trips = re.findall(r"([\d.]+) usec/iter", output)
                self.assertEqual(len(trips), 2)
                self.assertNotIn("invalid data", output)
                self.assert_near(max(map(float, trips)) / 2, Expected("edr").fetched_send)

    def test_latencies(self):
        for profile in "edr", "hdr":
            for verb in "send", "write", "read":
                with self.subTest(profile=profile, verb=verb):
                    typical = self.figure(f"ib_{verb}_lat", "-n", 200, size=8, column=4,
                                          profile=profile)
                    self.assert_near(typical, getattr(Expected(profile), verb))

    def test_bandwidth(self):
        gigabits = self.figure("ib_write_bw", "-n", 500, "--report_gbits", size=65536, column=3)
        self.assert_near(gigabits / 8, Expected("edr").bandwidth)


class Races(DeviceTest):
    def test_a_seed_finds_a_lost_wakeup_and_replays_it(self):
        program = build(ROOT / "examples/verbs/lost_wakeup.c", "-libverbs", compiler="cc")
        study = self.write(f"""\
            ranks = 2
            repetitions = 20
            platform.compute_scale = 0
            workload = {{ pattern = "program", command = "{program}" }}
            """)
        rows = self.rows(study, "--backend", "device", "--jobs", 1, status=1)
        self.assertEqual({row["status"] for row in rows}, {"ok", "hang"})

        seed = ("--set", "seed=" + next(row["seed"] for row in rows if row["status"] == "hang"))
        first, second = (self.on_device(2, program, options=seed, status=1).stderr for _ in "12")
        self.assertEqual(first, second)
        self.assertIn("await_message", first)
        self.assertIn("a send of 0 bytes from rank 1", first)
        self.on_device(2, program, "--fixed", options=seed)

    def test_only_mpi_programs_hear_of_a_completion_from_before_the_arming(self):
        source = ROOT / "tests/device/late_arming.c"
        alone = self.on_device(1, build(source, "-libverbs", compiler="cc"))
        self.assertEqual(alone.stdout, "0 events, 1 completions\n")
        with_mpi = build(source, "-libverbs", "-Wl,--no-as-needed", compiler="mpicc.openmpi")
        self.assertEqual(self.on_device(1, with_mpi).stdout, "1 events, 1 completions\n")
