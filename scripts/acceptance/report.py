"""The report, as Markdown that also reads well as plain text."""
import textwrap
from dataclasses import dataclass, field
from typing import Optional

from .findings import (ADVANTAGE_FLOOR, ADVANTAGE_TOLERANCE, TIME_TOLERANCE, Advantage, Findings,
                       Spread, Time)
from .journal import Stage
from .verdict import percent, verdict

ABSENT = "-"
FULL_ROUNDS = 25
HOLDS = {True: "yes", False: "NO", None: ABSENT}


@dataclass
class PrivateText:
    """What the cluster said in its own words. The published report is made without it."""
    names: list[str] = field(default_factory=list)
    by_stage: dict[str, list[str]] = field(default_factory=dict)


def table(heads: list[str], rows: list[list[str]]) -> str:
    kept = [at for at in range(len(heads)) if any(row[at] not in ("", ABSENT) for row in rows)]
    lines = [[line[at] for at in kept] for line in (heads, *rows)]
    widths = [max(len(cell) for cell in column) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def verbatim(lines: list[str]) -> str:
    return "\n".join("    " + line for text in lines for line in text.splitlines())


def microseconds(value: Optional[float]) -> str:
    return ABSENT if value is None else f"{value:.{3 if value < 10 else 1 if value < 1000 else 0}f}"


def signed_percent(share: Optional[float]) -> str:
    return ABSENT if share is None else f"{100 * share:+.0f}%"


def where(findings: Findings, private: PrivateText) -> list[str]:
    site, visit = findings.site, findings.visit
    rows = [["Ran on", site.describe()],
            ["Nodes, and processes launched", f"{site.nodes}, {site.processes}"]]
    if site.drivers:
        rows.append(["Driver, and PCI ID", ", ".join(site.drivers + site.pci_ids)])
    if site.link:
        rows.append(["The port claims", f"{site.link}, {site.rate_gbit_s:g} Gb/s, "
                     f"MTU {site.mtu_bytes}"])
        rows.append(["Ring framing", str(site.ring_framing)])
    processor = [("", site.cpu_vendor), ("family ", site.cpu_family), ("model ", site.cpu_model),
                 ("CPUs ", site.cpus)]
    rows += [["Processor", ", ".join(f"{label}{value}" for label, value in processor if value)],
             ["Linux", ".".join(map(str, site.kernel))],
             ["pollab", ".".join(map(str, visit.pollab_version)) + ", --quick" * visit.quick],
             ["Finished later, by", ".".join(map(str, visit.finishing_version))],
             ["Keys that were tuned", ", ".join(visit.tuned_keys)]]
    return ["## Where it ran", table(["What", "Found"], [row for row in rows if row[1]]),
            verbatim(private.names)]


def extent_of(name: str, stage: Stage, findings: Findings) -> str:
    parts = []
    if stage.state == "failed":
        parts.append(f"exit status {stage.exit_status}")
    if stage.state == "later":
        parts.append("left to --finish")
    if stage.setups_passed is not None:
        parts.append(f"set-ups: {stage.setups_passed} passed, {stage.setups_failed} failed")
    if name == "calibrate" and findings.readings:
        rounds = findings.readings["rounds"]
        is_short = rounds < FULL_ROUNDS and not findings.visit.quick
        parts.append(f"cut to {rounds} of {FULL_ROUNDS} rounds" if is_short else f"{rounds} rounds")
    if name == "held-out" and (planned := sum(time.measured.planned for time in findings.times)):
        made = sum(len(time.measured.times_us) for time in findings.times)
        parts.append(f"{made} of {planned} runs")
    if name in findings.unreadable:
        parts.append("its files cannot be read")
    return "; ".join(parts)


def stages(findings: Findings, private: PrivateText) -> list[str]:
    visit = findings.visit
    rows = [[name, stage.state.upper() if stage.state in ("failed", "cut") else stage.state,
             str(stage.seconds), extent_of(name, stage, findings)]
            for name, stage in visit.stages.items()]
    blocks = ["## Stages", table(["Stage", "Result", "Seconds", "Extent"], rows),
              f"They took {sum(stage.seconds for stage in visit.stages.values())} s, of "
              f"{visit.minutes} min allowed."]
    if any(stage.state == "cut" for stage in visit.stages.values()):
        blocks[-1] += " A stage that is CUT was stopped before its end; what it had done counts."
    for name, lines in private.by_stage.items():
        blocks += [f"`{name}`:", verbatim(lines)]
    return blocks


def blindness(findings: Findings) -> list[str]:
    if not any(time.predicted_us for time in findings.times):
        return []
    seen = sum(time.seen_by_fit for time in findings.times)
    return [
        "## What the fit saw",
        f"The profile is `{findings.visit.base}`, fitted to the calibration's readings and to "
        "nothing else. "
        + (f"{seen} of the runs below share a message size or a count of idle rings with those "
           "readings, and are not judged. " if seen else
           "No run below has a message size or a count of idle rings that is in those readings: "
           "this was checked. ")
        + "The readings do hold both channels up to 16 B, so the advantage at 12 B is the "
        "easiest prediction. "
        + ("The predictions were saved before the first of these runs began."
           if findings.visit.predicted_first() else
           "The predictions were made after these runs, from readings and a scenario whose "
           "checksums were taken before them, and which had not changed.")]


def time_row(time: Time) -> list[str]:
    measured = time.measured_us
    remarks = [(time.seen_by_fit, "seen by the fit"), (time.is_noisy(), "noisy"),
               (time.measured.crowded, "too few cores"),
               (time.measured.failures, f"{time.measured.failures} failed")]
    return [time.run.describe(), microseconds(time.predicted_us),
            " to ".join(map(microseconds, time.likely_us)),
            microseconds(measured.lower_quartile if measured else None),
            " / ".join(map(microseconds, (measured.least, measured.median, measured.most)))
            if measured else ABSENT,
            signed_percent(time.error_of(time.predicted_us)), HOLDS[time.holds()],
            signed_percent(time.error_of(time.uncalibrated_us)),
            ", ".join(text for applies, text in remarks if applies)]


def times(findings: Findings) -> list[str]:
    return ["## Times, in microseconds",
            table(["Run", "Predicted", "Likely range", "Measured", "Least / median / most", "Error",
                   "Held", "Error uncalibrated", "Remarks"], list(map(time_row, findings.times))),
            "A ping-pong's time is one way, and a stream's is for a window of messages. Measured "
            "is the lower quartile of the repetitions, as in the calibration. A prediction held if "
            f"it is within {percent(TIME_TOLERANCE)} of that. The likely range is pollab's own, "
            "which is meant for a cluster that the profile has never seen."]


def advantage_row(advantage: Advantage) -> list[str]:
    def middle(spread: Optional[Spread]) -> str:
        return f"{spread.median:.0f}" if spread else ABSENT

    def half(spread: Optional[Spread]) -> str:
        return f"{spread.lower_quartile:.0f} to {spread.upper_quartile:.0f}" if spread else ABSENT

    predicted, flags = advantage.predicted_ns, advantage.with_flags_ns
    return [advantage.run.describe_case(), middle(predicted),
            f"{predicted.least:.0f} to {predicted.most:.0f}" if predicted else ABSENT,
            middle(advantage.measured_ns), half(advantage.measured_ns),
            advantage.faster_channel() or ("not clear" if advantage.measured_ns else ABSENT),
            HOLDS[advantage.holds()], middle(advantage.uncalibrated_ns),
            f"{middle(flags)} ({half(flags)})" if flags else ABSENT]


def advantages(findings: Findings) -> list[str]:
    return ["## The ring's advantage, in nanoseconds",
            table(["Ping-pong", "Predicted", "Over seeds", "Measured", "Middle half", "Faster",
                   "Held", "Uncalibrated", "Measured with flags"],
                  list(map(advantage_row, findings.advantages))),
            "This is the time by send/recv less that by ring, so the ring loses below zero. "
            "Measured is the median of the repetitions' differences. A prediction held if it does "
            f"not name the wrong channel, and is off by at most {percent(ADVANTAGE_TOLERANCE)} of "
            f"the advantage, or {percent(ADVANTAGE_FLOOR)} of the time by send/recv. It is not "
            "judged where the measured median is less certain than that, unless it misses by more "
            "than both together."]


def wrapped(block: str) -> str:
    if block.startswith(("|", "    ")):
        return block
    return "\n".join(textwrap.fill(line, 100, subsequent_indent="  " * line.startswith("- "),
                                   break_on_hyphens=False) for line in block.splitlines())


def render(findings: Findings, private: PrivateText) -> str:
    blocks = [f"# pollab on {findings.site.describe()}", *where(findings, private),
              *stages(findings, private), *blindness(findings),
              *(times(findings) if findings.times else []),
              *(advantages(findings) if findings.advantages else []),
              "## How far the model held", *verdict(findings)]
    return "\n\n".join(wrapped(block) for block in blocks if block) + "\n"
