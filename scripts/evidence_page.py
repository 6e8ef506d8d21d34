"""What scripts/evidence is made of: running commands, and writing their figures into the pages."""
import csv
import datetime
import functools
import io
import json
import os
import platform
import re
import shlex
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence

ROOT = Path(__file__).resolve().parent.parent
EVIDENCE = ROOT / "docs/evidence.md"
README = ROOT / "README.md"

Row = dict[str, Any]


@dataclass(frozen=True)
class CommandRun:
    output: str
    wall_seconds: float
    cpu_seconds: float
    peak_bytes: int
    errors: str


# The output of the simulations that several sections read.
SHARED_OUTPUT: dict[str, str] = {}


@dataclass
class Section:
    """Collects one section's commands and figures. The commands run in `folder`, a scratch folder
    with links to the checkout's own, so that a reader can type them there as they are shown."""

    build: Path
    folder: Path
    commands: list[str] = field(default_factory=list)
    paragraphs: list[str] = field(default_factory=list)
    headlines: list[str] = field(default_factory=list)

    def run(self, command: str, *unshown: str, status: int = 0) -> CommandRun:
        """`unshown` are further arguments that change no figure, such as the output's format."""
        if command not in self.commands:
            self.commands.append(command)
            print(f"  {command}", file=sys.stderr)
        programs = self.build / "bin"
        environment = {**os.environ, "PATH": f"{programs}:{os.environ['PATH']}",
                       "POLLAB": str(programs / "pollab")}
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
            start = time.monotonic()
            child = subprocess.Popen([*shlex.split(command), *unshown], cwd=self.folder,
                                     env=environment, stdout=output, stderr=errors)
            _, ending, usage = os.wait4(child.pid, 0)
            wall_seconds = time.monotonic() - start
            child.returncode = os.waitstatus_to_exitcode(ending)
            output.seek(0)
            errors.seek(0)
            if child.returncode != status:
                sys.exit(f"evidence: `{command}` exited with {child.returncode}, not {status}:\n"
                         + errors.read())
            return CommandRun(output.read(), wall_seconds, usage.ru_utime + usage.ru_stime,
                              usage.ru_maxrss * 1024, errors.read())

    def rows(self, command: str, *unshown: str, status: int = 0) -> list[Row]:
        printed = self.run(command, *unshown, "--format", "csv", status=status).output
        return list(csv.DictReader(io.StringIO(printed)))

    def shared_output(self, command: str, *unshown: str) -> str:
        """For a long simulation, which always prints the same: it is run once."""
        if command not in SHARED_OUTPUT:
            SHARED_OUTPUT[command] = self.run(command, *unshown).output
        elif command not in self.commands:
            self.commands.append(command)
        return SHARED_OUTPUT[command]

    def shared_rows(self, command: str) -> list[Row]:
        return list(csv.DictReader(io.StringIO(self.shared_output(command, "--format", "csv"))))

    def comparison(self, command: str, ranges: bool = False) -> dict[str, list[Row]]:
        """Checking the parameters' ranges triples the time, and changes no other figure."""
        unshown = ["--format", "json"] + ([] if ranges else ["--no-ranges"])
        tables: dict[str, list[Row]] = json.loads(self.shared_output(command, *unshown))
        return tables

    def show(self, *paragraphs: str) -> None:
        self.paragraphs += paragraphs

    def headline(self, *paragraphs: str) -> None:
        """For the README's block of the same name."""
        self.headlines += paragraphs


def figure(value: object) -> str:
    """Three significant digits, or all that stand before the point."""
    number = float(str(value))
    return f"{number:,.0f}" if abs(number) >= 99.95 else f"{number:#.3g}" if number else "0"


def table(header: Sequence[str], lines: Iterable[Sequence[object]]) -> str:
    return "\n".join("| " + " | ".join(map(str, line)) + " |"
                     for line in (header, ["---"] * len(header), *lines))


def groups(rows: Iterable[Row], keys: str) -> dict[str, list[Row]]:
    """The rows by their values of the space-separated keys, in order of first appearance."""
    grouped: dict[str, list[Row]] = {}
    for row in rows:
        grouped.setdefault(", ".join(str(row[key]) for key in keys.split()), []).append(row)
    return grouped


def pivot(title: str, rows: Sequence[Row], down: str, across: str,
          cell: str | Callable[[list[Row]], str]) -> str:
    """A line for each value of the keys `down`, and a column for each of those `across`. A cell is
    a function of its rows, or the named column of its only row."""
    def fill(own: list[Row]) -> str:
        if not isinstance(cell, str):
            return cell(own)
        [row] = own
        return figure(row[cell])

    def named(keys: str) -> str:
        return ", ".join(f"`{key}`" for key in keys.split())

    columns = list(groups(rows, across))
    lines = []
    for name, own in groups(rows, down).items():
        cells = groups(own, across)
        lines.append([name, *(fill(cells[column]) if column in cells else ""
                              for column in columns)])
    return f"{title}, by {named(across)}:\n\n" + table([named(down), *columns], lines)


def where(rows: Iterable[Row], key: str, *values: object) -> list[Row]:
    return [row for row in rows if str(row[key]) in map(str, values)]


@functools.cache
def machine_and_date() -> str:
    processors = Path("/proc/cpuinfo").read_text()
    model = re.search(r"^model name\s*: (.*)", processors, re.MULTILINE)
    virtual = "virtual " if re.search(r"\bhypervisor\b", processors) else ""
    return (f"Measured on {datetime.date.today()}, on a {virtual}machine with "
            f"{len(os.sched_getaffinity(0))} CPUs ({model[1] if model else platform.machine()}) "
            f"and {platform.freedesktop_os_release()['PRETTY_NAME']}.")


def markers(name: str) -> re.Pattern[str]:
    return re.compile(f"(<!-- begin {name} -->\n).*?(<!-- end {name} -->)", re.DOTALL)


def require_block(page: Path, name: str) -> None:
    if not markers(name).search(page.read_text()):
        sys.exit(f"evidence: {page} has no place for {name}; add the lines "
                 f"<!-- begin {name} --> and <!-- end {name} -->")


def replace_block(page: Path, name: str, paragraphs: Sequence[str]) -> None:
    require_block(page, name)
    text = "\n" + "\n\n".join(paragraphs) + "\n\n"
    page.write_text(markers(name).sub(lambda found: found[1] + text + found[2], page.read_text()))


def regenerate(name: str, fill: Callable[[Section], None], timed: bool, build: Path) -> None:
    """Changes nothing unless every command of the section ends as it should."""
    with tempfile.TemporaryDirectory() as scratch:
        section = Section(build, Path(scratch))
        for folder in ("docs", "examples", "notebooks", "scenarios", "scripts"):
            (section.folder / folder).symlink_to(ROOT / folder)
        fill(section)
    commands = "\n".join(f"    {command}" for command in section.commands)
    origin = f" {machine_and_date()}" if timed else ""
    replace_block(EVIDENCE, name,
                  [commands, *section.paragraphs, f"*From `scripts/evidence {name}`.{origin}*"])
    if section.headlines:
        replace_block(README, name, section.headlines)
