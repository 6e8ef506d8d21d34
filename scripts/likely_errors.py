#!/usr/bin/env -S python3 -B
"""Makes the table behind likely_low_us and likely_high_us, which the program is built with.

It reads what `pollab validate --leave-out --format csv` printed; `scripts/evidence likely` runs
both.
"""
import argparse
import csv
import json
import math
import re
import statistics
from dataclasses import dataclass
from pathlib import Path
from typing import Iterable

from evidence_page import ROOT, Row, table

TABLE = ROOT / "experiments/results/likely_errors.json"
REGIMES = {"pair_between_nodes": "Two ranks, between nodes",
           "pair_within_node": "Two ranks, within a node",
           "one_to_a_node": "Many ranks, one to a node",
           "full_nodes": "Many ranks, on full nodes"}
# Here the profiles are fitted to the very systems that are left out. Each is then predicted from
# fewer others than a new one would be, so their errors already hold more than its share.
FITTED_TO_THEIR_SYSTEMS = {"pair_within_node", "full_nodes"}
TAIL = 0.1
# Left out, these are predicted from other systems. Any other two-rank curve is its generation's
# only one, and the values that the fit starts from were chosen with it in view.
PREDICTED_FROM_OTHERS = {"archer2", "orfeo-genoa"}
# For a series whose name does not say.
RANKS_PER_NODE = {"athena": 28}


@dataclass(frozen=True)
class Error:
    regime: str
    system: str
    ranks: int
    ranks_per_node: int
    size_bytes: int
    log_ratio: float  # Of the measured time to the predicted one.


@dataclass(frozen=True)
class Band:
    low: float
    high: float

    def holds(self, error: Error) -> bool:
        return self.low <= math.exp(error.log_ratio) <= self.high


def unseen_error(row: Row) -> Error | None:
    system, name = row["series"].split(" ", 1)
    is_collective = re.search("alltoall|allreduce|barrier|bcast|dissemination", name)
    is_unseen = is_collective or row["use"] == "unfitted" or system in PREDICTED_FROM_OTHERS
    if not is_unseen or " over " in name:
        return None
    ranks = int(row["ranks"])
    if is_collective:
        named = re.search(r"_ppn(\d+)", name)
        per_node = min(ranks, int(named[1]) if named else RANKS_PER_NODE[system])
    else:
        per_node = 2 if re.search("same_node|same_l3|_socket", name) else 1
    if ranks > 2:
        regime = "one_to_a_node" if per_node == 1 else "full_nodes"
    else:
        regime = "pair_between_nodes" if per_node == 1 else "pair_within_node"
    log_ratio = math.log(float(row["measured"]) / float(row["predicted"]))
    is_rate = "/" in row["unit"]
    return Error(regime, system, ranks, per_node, int(row["bytes"]),
                 -log_ratio if is_rate else log_ratio)


def unseen_errors(rows: Iterable[Row]) -> list[Error]:
    return [error for error in map(unseen_error, rows) if error]


def by_system(errors: list[Error], regime: str) -> dict[str, list[Error]]:
    systems: dict[str, list[Error]] = {}
    for error in errors:
        if error.regime == regime:
            systems.setdefault(error.system, []).append(error)
    return systems


def quantile(systems: dict[str, list[Error]], share: float) -> float:
    """Each system weighs the same, however many points it has."""
    weighted = sorted((error.log_ratio, 1 / len(own) / len(systems))
                      for own in systems.values() for error in own)
    for log_ratio, weight in weighted:
        share -= weight
        if share <= 0:
            return log_ratio
    return weighted[-1][0]


def spread_between_systems(errors: list[Error]) -> tuple[float, int]:
    """The standard deviation of a system's median error, and its degrees of freedom. No regime
    has enough systems to show its own, so they are pooled."""
    squares, freedom = 0.0, 0
    for regime in sorted(REGIMES.keys() - FITTED_TO_THEIR_SYSTEMS):
        medians = [statistics.median(error.log_ratio for error in own)
                   for own in by_system(errors, regime).values()]
        if len(medians) > 1:
            squares += statistics.variance(medians) * (len(medians) - 1)
            freedom += len(medians) - 1
    freedom = max(freedom, 1)
    return math.sqrt(squares / freedom), freedom


def band_of(errors: list[Error], regime: str) -> Band:
    """The points of n systems show (n - 1) / n of the variance between systems, and one more system
    differs from their middle by (n + 1) / n of it. The percentiles are widened by the rest, and
    then as Student's distribution is wider than the normal one, to first order."""
    systems = by_system(errors, regime)
    allowance, student = 0.0, 1.0
    if regime not in FITTED_TO_THEIR_SYSTEMS:
        normal = statistics.NormalDist().inv_cdf(1 - TAIL)
        spread, freedom = spread_between_systems(errors)
        allowance = normal * spread * math.sqrt(2 / len(systems))
        student = 1 + (normal**2 + 1) / (4 * freedom)
    low, middle, high = (quantile(systems, share) for share in (TAIL, 0.5, 1 - TAIL))
    return Band(min(1, math.exp(middle - student * math.hypot(middle - low, allowance))),
                max(1, math.exp(middle + student * math.hypot(high - middle, allowance))))


def coverage(errors: list[Error], regime: str) -> dict[str, float]:
    """The share of each system's points within a band that is made without that system."""
    systems = by_system(errors, regime)
    shares = {}
    for system, own in systems.items() if len(systems) > 1 else ():
        band = band_of([error for error in errors if error.system != system], regime)
        shares[system] = sum(map(band.holds, own)) / len(own)
    return shares


def describe(errors: list[Error], regime: str) -> Row:
    systems = by_system(errors, regime)
    if not systems:
        raise SystemExit(f"likely_errors: no unseen point is of {regime}; give the whole output "
                         "of `pollab validate --leave-out --format csv`")
    own = [error for error in errors if error.regime == regime]
    band = band_of(errors, regime)
    return {"low": round(band.low, 3), "high": round(band.high, 3),
            "percentile_10": round(math.exp(quantile(systems, TAIL)), 3),
            "percentile_90": round(math.exp(quantile(systems, 1 - TAIL)), 3),
            "points": len(own), "systems": sorted(systems),
            "ranks": max(error.ranks for error in own),
            "ranks_per_node": max(error.ranks_per_node for error in own),
            "bytes": max(error.size_bytes for error in own)}


def write_table(errors: list[Error], path: Path = TABLE) -> None:
    regimes = {regime: describe(errors, regime) for regime in REGIMES}
    path.write_text(json.dumps({"version": 1, "made_by": "scripts/likely_errors.py",
                                "regimes": regimes}, indent=2) + "\n")


def report(errors: list[Error]) -> list[str]:
    lines = []
    shares: list[float] = []
    for regime, title in REGIMES.items():
        own = describe(errors, regime)
        held = coverage(errors, regime)
        shares += held.values()
        lines.append([title, own["points"],
                      f"{own['ranks']:,} ranks, {own['ranks_per_node']} to a node, "
                      f"{own['bytes']:,} bytes",
                      f"{own['percentile_10']:.2f} to {own['percentile_90']:.2f}",
                      f"{own['low']:.2f} to {own['high']:.2f}", f"{own['high'] / own['low']:.2f}",
                      "; ".join(f"`{system}` {share:.0%}" for system, share in held.items())])
    return [table(["Regime", "Points", "Validated to", "Measured over predicted, 10% to 90%",
                   "The band", "High over low", "Held by a band made without the system"], lines),
            f"On average, such a band holds {statistics.mean(shares):.0%} of a system's points."]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("errors", type=argparse.FileType(encoding="utf-8-sig"),
                        help="that output, or - for standard input")
    parser.add_argument("--out", type=Path, default=TABLE,
                        help="where the table goes (default: into the source)")
    options = parser.parse_args()
    errors = unseen_errors(csv.DictReader(options.errors))
    write_table(errors, options.out)
    print("\n\n".join(report(errors)))


if __name__ == "__main__":
    main()
