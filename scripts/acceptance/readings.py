"""The calibration's readings, written anew from their numbers alone."""
import json
from pathlib import Path
from typing import Any

from .allowed import count, number, word
from .journal import Visit
from .place import Site

VERSION = 2
FIGURES = ("empty_pass_ns", "system_call_ns", "block_ns", "basic_block_ns", "copy_gb_s",
           "reduce_gb_s", "touch_gb_s")
CURVES = ("aligned_probe_curve", "staggered_probe_curve", "doorbell_probe_curve")

Readings = dict[str, Any]


def rebuild_observation(seen: dict[str, Any], site: Site) -> dict[str, Any]:
    setup: dict[str, Any] = {name: bool(seen["setup"][name])
                             for name in ("rings", "doorbells", "blocking")}
    setup.update({name: count(seen["setup"][name]) for name in ("ranks_per_node", "idle_rings")})
    path = "shm" if setup["ranks_per_node"] > 1 else "verbs"
    # The fit would otherwise take the checksum's time out of the ring's advantage.
    setup["checksums"] = path == "verbs" and setup["rings"] and site.ring_framing == "checksum"
    channel = ("doorbell" if setup["doorbells"] else "ring" if setup["rings"] else
               "blocking" if setup["blocking"] else "send/recv")
    benchmark = word(seen["benchmark"], ("latency", "bandwidth"))
    return {"series": f"{path} {channel} {benchmark}", "benchmark": benchmark, "setup": setup,
            "bytes": count(seen["bytes"]), "measured": number(seen["measured"])}


def rebuild_points(points: list[dict[str, Any]], size: str, *costs: str) -> list[dict[str, float]]:
    return [{size: count(point[size]), **{cost: number(point[cost]) for cost in costs}}
            for point in points]


def read_readings(path: Path, visit: Visit, site: Site) -> Readings:
    saved = json.loads(path.read_bytes())
    if saved["version"] != VERSION:
        raise ValueError(f"only version {VERSION} can be read")
    readings = {
        "version": VERSION,
        # Every measured parameter of the profile names this as its source.
        "machine": site.describe() + (" (a quick survey)" if visit.quick else ""),
        "pollers": count(saved["pollers"]),
        "rounds": count(saved["rounds"]),
        **{name: number(saved[name]) for name in FIGURES if name in saved},
        "probe_curves": {name: rebuild_points(saved["probe_curves"][name], "members", "warm_ns",
                                              "after_computation_ns") for name in CURVES},
        "observations": [rebuild_observation(seen, site) for seen in saved["observations"]]}
    if "cold_costs" in saved:
        readings["cold_costs"] = rebuild_points(saved["cold_costs"], "touched_bytes", "call_ns",
                                                "probe_ns")
    return readings


def has_seen(readings: Readings, message_bytes: int, idle_rings: int) -> bool:
    """Whether any reading is of this size of message, or of this many idle rings."""
    sizes = {seen["bytes"] for seen in readings["observations"]}
    rings = {seen["setup"]["idle_rings"] for seen in readings["observations"]}
    rings |= {point["members"] for curve in readings["probe_curves"].values() for point in curve}
    return message_bytes in sizes or idle_rings in rings - {0}
