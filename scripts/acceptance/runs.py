"""The held-out runs, from the results folders of their predictions and measurements."""
import csv
import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from .allowed import count, number, word

PATTERNS = {"pingpong": "ping-pong", "bandwidth": "stream", "allreduce": "allreduce"}


class Run(NamedTuple):
    pattern: str
    ranks: int
    message_bytes: int
    ring: bool
    polling: str
    idle_rings: int

    def describe(self) -> str:
        ranks = f" of {self.ranks} ranks" if self.ranks > 2 else ""
        channel = "ring" if self.ring else "send/recv"
        return f"{PATTERNS[self.pattern]}{ranks}, {self.describe_case()}, {channel}"

    def describe_case(self) -> str:
        among = f", {self.polling} among {self.idle_rings} rings" if self.idle_rings else ""
        return f"{self.message_bytes} B{among}"

    def by_send_recv(self) -> "Run":
        return self._replace(ring=False, polling="full", idle_rings=0)


@dataclass
class Timings:
    planned: int
    # By repetition, of those that ended well.
    times_us: dict[int, float] = field(default_factory=dict)
    failures: int = 0
    likely_us: list[float] = field(default_factory=list)
    crowded: bool = False
    used_device: bool = True


Results = dict[Run, Timings]


def run_of(settings: dict[str, Any]) -> Run:
    return Run(word(settings["workload.pattern"], PATTERNS), count(settings["ranks"]),
               count(settings["workload.bytes"]), settings["engine.fast_path"] == "always",
               word(settings["engine.polling"], ("full", "targeted")),
               count(settings.get("engine.idle_rings", 0)))


def read_results(folder: Path) -> Results:
    record = json.loads((folder / "run.json").read_bytes())
    scenario = record["scenario"]
    variants = {variant["name"]: run_of({**scenario["settings"], **variant["settings"]})
                for variant in scenario["variants"]}
    results = {run: Timings(count(record["runs"]) // len(variants)) for run in variants.values()}

    # A run that was stopped may have left half a line, and no table.
    for line in (folder / "rows.jsonl").read_bytes().split(b"\n")[:-1]:
        row = json.loads(line)
        timings, outcome = list(results.values())[row["variant"]], row["outcome"]
        if outcome["status"] != "ok":
            timings.failures += 1
            continue
        measurement = outcome["measurement"]
        if number(measurement["time_us"]) <= 0:
            raise ValueError("a time is not above zero")
        timings.times_us[count(row["repetition"])] = number(measurement["time_us"])
        timings.crowded |= bool(outcome["crowded"])
        timings.used_device &= measurement["footprint"]["queue_pairs"] > 0

    if record["backend"] == "sim":
        with open(folder / "results.csv", encoding="utf-8-sig", newline="") as table:
            for cells in csv.DictReader(table):
                timings = results[variants[cells["variant"]]]
                ends = [number(cells[end]) for end in ("likely_low_us", "likely_high_us")
                        if cells[end]] + timings.likely_us
                timings.likely_us = [min(ends), max(ends)] if ends else []
    return results
