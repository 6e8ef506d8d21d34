"""docs/model.md works out one message's time, which must stay true."""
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
        page = (ROOT / "docs/model.md").read_text()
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
