"""docs/concepts/model.md works out one message's time, which must stay true."""
import re
import tomllib

from support import PINGPONG, ROOT, CliTest, settings

NANOSECONDS = {"ps": 0.001, "ns": 1, "us": 1000, "ms": 1e6}


def costs_of(profile):
    """Times in nanoseconds, and bandwidths in bytes a nanosecond."""
    text = (ROOT / "simmodels/profiles" / f"{profile}.toml").read_text()
    costs = {}
    for name, parameter in tomllib.loads(text)["parameters"].items():
        number, _, unit = str(parameter["value"]).partition(" ")
        if unit in NANOSECONDS or "unit" in parameter:
            costs[name] = float(number) * NANOSECONDS.get(unit, 1)
    return costs


class ModelPageTest(CliTest):
    def test_the_sum_by_hand_is_what_the_simulator_gives(self):
        page = (ROOT / "docs/concepts/model.md").read_text()
        steps = re.findall(r"\| `([^`]+)` \| ([\d.]+) \|$", page, re.MULTILINE)
        total = float(re.search(r"^\| Total .* ([\d.]+) \|$", page, re.MULTILINE)[1])
        costs = costs_of("edr")
        for expression, printed in steps:
            self.assertAlmostEqual(eval(expression, {}, costs), float(printed), delta=0.006,
                                   msg=expression)
        self.assertAlmostEqual(sum(float(printed) for _, printed in steps), total, delta=0.006)

        [row] = self.rows(self.write(PINGPONG),
                          *settings(engine__fast_path="off", workload__iterations=400))
        self.assertAlmostEqual(float(row["time_us"]) * 1000, total, delta=1)

    def time_ns(self, **keys):
        [row] = self.rows(self.write(PINGPONG), *settings(**keys))
        return float(row["time_us"]) * 1000

    def test_a_profile_of_version_1_keeps_its_two_rank_times_and_says_that_it_is_old(self):
        old = ROOT / "simmodels/profiles/version-1/edr.toml"
        for fast_path, size, released_ns in (("off", 8, 1058), ("always", 8, 918),
                                             ("off", 176, 1116), ("off", 4096, 3070),
                                             ("off", 1 << 20, 91000)):
            now_ns = self.time_ns(platform__profile=old, engine__fast_path=fast_path,
                                  workload__bytes=size)
            self.assertAlmostEqual(now_ns / released_ns, 1, delta=0.01)
        result = self.pollab("run", self.write(PINGPONG), *settings(platform__profile=old))
        self.assertIn("is older than the model", result.stderr)

    def test_only_a_long_packet_from_the_same_node_has_to_be_fetched(self):
        for ranks_per_node, size, expected_ns in ((2, 40, 0), (2, 41, 900), (1, 41, 0)):
            for fast_path in ("always", "off"):
                cheap, dear = (
                    self.time_ns(platform__shm_fetch_cost=cost, workload__bytes=size,
                                 platform__ranks_per_node=ranks_per_node,
                                 engine__fast_path=fast_path) for cost in ("100ns", "1us"))
                self.assertAlmostEqual(dear - cheap, expected_ns, delta=10)

    def test_both_copies_within_a_node_go_at_the_rate_between_cores(self):
        short, long = (
            self.time_ns(platform__shm_bandwidth=1, platform__ranks_per_node=2,
                         workload__bytes=size) for size in (1000, 2000))
        self.assertAlmostEqual(long - short, 2 * 1000, delta=10)

    def test_a_rendezvous_within_a_node_pays_once_to_start_its_copy(self):
        cheap, dear = (
            self.time_ns(platform__shm_transfer_cost=cost, platform__ranks_per_node=2,
                         workload__bytes=65536) for cost in ("0ns", "5us"))
        self.assertAlmostEqual(dear - cheap, 5000, delta=10)

    def test_only_a_doorbell_from_the_same_node_costs_more_to_answer(self):
        for polling, per_node, added in (("doorbell", 2, 500), ("doorbell", 1, 0), ("full", 2, 0)):
            with self.subTest(polling=polling, ranks_per_node=per_node):
                cheap, dear = (
                    self.time_ns(platform__shm_doorbell_cost=cost, engine__polling=polling,
                                 engine__fast_path="always", platform__ranks_per_node=per_node)
                    for cost in ("0ns", "500ns"))
                self.assertAlmostEqual(dear - cheap, added, delta=10)

    def test_brucks_alltoall_pays_for_every_block_that_it_moves(self):
        cheap, dear = (
            self.time_ns(platform__block_cost=cost, workload__pattern="alltoall", ranks=16)
            for cost in ("0ns", "1us"))
        rounds, moving, ranks = 4, 8, 16
        self.assertAlmostEqual((dear - cheap) / 1000, 2 * rounds * moving + ranks, delta=0.1)
