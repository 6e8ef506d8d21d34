"""Writes FOLDER/report.md and FOLDER/public/ from whatever the folder holds so far."""
import dataclasses
import json
import re
import shutil
import sys
from pathlib import Path
from typing import Any, Callable, Optional, TypeVar

from .findings import Advantage, Findings, Time
from .journal import UnreadableVisit, log_of, read_journal
from .place import read_site
from .readings import read_readings
from .report import PrivateText, render, wrapped
from .runs import Results, read_results
from .verdict import verdict

FINDINGS_VERSION = 1
CAUSE_LINES = 12

Content = TypeVar("Content")


def words_on(folder: Path, name: str, state: str, remark: str) -> list[str]:
    """The cause of a stage's failure, or the notes of one that the model rests on."""
    lines = [line for line in log_of(folder, name).splitlines() if line.strip()]
    if state == "ok":
        # The script itself sees to the fit that the calibration asks for.
        notes = [line for line in lines if "note: " in line and "--readings" not in line]
        return notes if name in ("calibrate", "fit", "predict", "held-out") else []
    if state not in ("failed", "cut"):
        return [remark]
    # The first complaint is nearer the cause than what a launcher says afterwards.
    first = next((at for at, line in enumerate(lines)
                  if re.search(r"FAILED|PROBLEM|pollab(-conformance)?: |\berror: |\bhang: ", line)),
                 max(0, len(lines) - CAUSE_LINES))
    return [remark, *lines[first:first + CAUSE_LINES]]


def read_folder(folder: Path) -> tuple[Findings, PrivateText]:
    visit, remarks = read_journal(folder)
    site, names = read_site(folder, visit)
    findings, private = Findings(visit, site, None), PrivateText(names)
    for name, stage in visit.stages.items():
        if words := [line for line in words_on(folder, name, stage.state, remarks[name]) if line]:
            private.by_stage[name] = words

    def attempt(stage: str, name: str, read: Callable[[Path], Content]) -> Optional[Content]:
        if visit.state_of(stage) != "ok" and not (folder / name).exists():
            return None
        try:
            return read(folder / name)
        except (OSError, ValueError, LookupError, TypeError, ArithmeticError) as error:
            findings.unreadable.append(stage)
            private.by_stage.setdefault(stage, []).append(f"{name} cannot be read: {error!r}")
            return None

    def results(stage: str, name: str) -> Results:
        return attempt(stage, name, read_results) or {}

    measured = results("held-out", "held-out")
    if site.kind != "none" and not all(timings.used_device for timings in measured.values()):
        site.kind = "shared-memory"
    findings.readings = attempt("calibrate", "calibration.readings.json",
                                lambda path: read_readings(path, visit, site))
    # Without the readings, nothing shows that a prediction was blind.
    findings.add_runs(measured, results("predict", "predicted") if findings.readings else {},
                      results("predict-uncalibrated", "predicted-uncalibrated"),
                      results("held-out-flags-optional", "held-out-flags"))
    return findings, private


def as_json(findings: Findings) -> dict[str, Any]:
    def entry(item: "Time | Advantage") -> dict[str, Any]:
        return {**dataclasses.asdict(item), "run": item.run._asdict(), "held": item.holds()}

    return {"version": FINDINGS_VERSION, "model": findings.outcome(),
            "site": dataclasses.asdict(findings.site), "visit": dataclasses.asdict(findings.visit),
            "unreadable": findings.unreadable, "times": list(map(entry, findings.times)),
            "advantages": list(map(entry, findings.advantages))}


def publish(folder: Path, findings: Findings) -> None:
    public = folder / "public"
    public.mkdir(exist_ok=True)
    (public / "report.md").write_text(render(findings, PrivateText()), "utf-8")
    for name, content in (("findings", as_json(findings)), ("readings", findings.readings)):
        if content:
            (public / f"{name}.json").write_text(json.dumps(content, indent=1) + "\n", "utf-8")
    # It was fitted to public/readings.json, from a built-in profile.
    if findings.visit.state_of("fit") == "ok":
        shutil.copyfile(folder / "profile.toml", public / "profile.toml")


def main() -> int:
    folder = Path(sys.argv[1])
    try:
        findings, private = read_folder(folder)
        (folder / "report.md").write_text(render(findings, private), "utf-8")
        publish(folder, findings)
    except (UnreadableVisit, OSError) as error:
        print(f"hca-acceptance: no report: {error}", file=sys.stderr)
        return 1
    print("", *(wrapped(block) for block in verdict(findings) if block), sep="\n")
    print(f"\nThe report is {folder / 'report.md'}.")
    return 1 if findings.unreadable else 0


if __name__ == "__main__":
    sys.exit(main())
