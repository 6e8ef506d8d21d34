"""visit.tsv: how the script was started, and how each stage ended."""
import csv
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Optional

from .allowed import count, word

VERSION = 1
PROFILES = sorted(path.stem for path in
                  (Path(__file__).parents[2] / "simmodels/profiles").glob("*.toml"))
STAGES = ("machines", "doctor", "conformance-checksum", "calibrate", "fit", "predict",
          "predict-uncalibrated", "held-out", "comparison", "device-used",
          "conformance-flags-optional", "held-out-flags-optional", "conformance")
STATES = ("ok", "failed", "cut", "skipped", "later")
# These change the times. The other verbs keys choose a port, and may describe the site.
TUNING_KEYS = ("verbs.inline_bytes", "verbs.send_queue_entries", "verbs.send_buffers",
               "verbs.receive_queue_limit")


class UnreadableVisit(Exception):
    pass


@dataclass
class Stage:
    state: str
    exit_status: int
    seconds: int
    setups_passed: Optional[int] = None
    setups_failed: Optional[int] = None


@dataclass
class Visit:
    pollab_version: list[int] = field(default_factory=list)
    # Of the pollab that fitted and predicted, if that was done elsewhere.
    finishing_version: list[int] = field(default_factory=list)
    backend: str = "verbs"
    base: str = "edr"
    quick: bool = False
    checks_only: bool = False
    minutes: int = 0
    tuned_keys: list[str] = field(default_factory=list)
    # In the order in which they last ended.
    stages: dict[str, Stage] = field(default_factory=dict)

    def state_of(self, name: str) -> Optional[str]:
        return self.stages[name].state if name in self.stages else None

    def predicted_first(self) -> bool:
        order = list(self.stages)
        return "held-out" not in order or order.index("predict") < order.index("held-out")


def log_of(folder: Path, stage: str) -> str:
    """Without its first line, which is the command."""
    path = folder / f"{stage}.txt"
    return path.read_text("utf-8", "replace").partition("\n")[2] if path.is_file() else ""


def version_in(text: str) -> list[int]:
    return [count(part) for part in re.findall(r"\d+", text)[:3]]


def read_stage(folder: Path, name: str, fields: list[str]) -> Stage:
    stage = Stage(word(fields[0], STATES), count(fields[1]), count(fields[2]))
    if name.startswith("conformance"):
        ends = re.findall(r"\b(ok|FAILED) +\S+ \(\d+ cases", log_of(folder, name))
        stage.setups_passed, stage.setups_failed = ends.count("ok"), ends.count("FAILED")
    return stage


def read_journal(folder: Path) -> tuple[Visit, dict[str, str]]:
    """Also gives the script's own words on each stage, which are not for publishing."""
    path = folder / "visit.tsv"
    visit, remarks = Visit(), {}
    lines = path.read_text("utf-8-sig", "replace").splitlines() or [""]
    for at, fields in enumerate(csv.reader(lines, "excel-tab", quoting=csv.QUOTE_NONE), 1):
        key, value, *rest = fields + [""] * 6
        try:
            if at == 1 and (key, value) != ("version", str(VERSION)):
                raise ValueError(f"only version {VERSION} can be read")
            if key == "pollab":
                visit.pollab_version = version_in(value)
            elif key == "finished-by":
                visit.finishing_version = version_in(value)
            elif key == "backend":
                visit.backend = word(value, ("verbs", "shm"))
            elif key == "base":
                visit.base = word(value, PROFILES)
            elif key in ("quick", "checks-only"):
                setattr(visit, key.replace("-", "_"), value == "yes")
            elif key == "minutes":
                visit.minutes = count(value)
            elif key == "set":
                visit.tuned_keys += [each for each in TUNING_KEYS if value.startswith(each + "=")]
            elif key == "stage":
                name = word(value, STAGES)
                visit.stages.pop(name, None)
                visit.stages[name] = read_stage(folder, name, rest)
                remarks[name] = rest[3]
            elif key not in ("", "version"):
                raise ValueError("the script writes no such line")
        except ValueError as error:
            raise UnreadableVisit(f"{path}:{at}: {key}: {error}; copy the folder anew") from error
    return visit, remarks
