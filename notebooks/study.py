"""Runs pollab from a notebook, and plots what it prints.

$POLLAB names the program if it is not build/release/bin/pollab. With POLLAB_SMALL=1 the notebooks
use small sweeps.
"""
import io
import json
import os
import pathlib
import subprocess

import matplotlib.axes
import pandas

ROOT = pathlib.Path(__file__).resolve().parents[1]
PROGRAM = os.environ.get("POLLAB", str(ROOT / "build/release/bin/pollab"))
SMALL = os.environ.get("POLLAB_SMALL") == "1"

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ["#555555", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
MARKERS = "os^Dvx+"


def pollab(*arguments: str) -> str:
    """What the command prints. A failure raises, so that no figure is drawn from half a sweep."""
    done = subprocess.run([PROGRAM, *arguments], text=True, capture_output=True)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


def table(*arguments: str) -> pandas.DataFrame:
    return pandas.read_csv(io.StringIO(pollab(*arguments, "--format", "csv")))


def scenario_options(name: str, settings: dict[str, object]) -> list[str]:
    options = [str(ROOT / "scenarios" / f"{name}.toml")]
    for key, value in settings.items():
        options += ["--set", f"{key}={json.dumps(value)}"]
    return options


def run(name: str, settings: dict[str, object]) -> pandas.DataFrame:
    """A row for each run of one of the shipped scenarios."""
    return table("run", *scenario_options(name, settings))


def compare(name: str, settings: dict[str, object]) -> tuple[pandas.DataFrame, pandas.DataFrame]:
    """The rows of a comparison, and its crossovers."""
    tables = json.loads(pollab("compare", *scenario_options(name, settings), "--no-ranges",
                               "--format", "json"))
    return pandas.DataFrame(tables["rows"]), pandas.DataFrame(tables["crossovers"])


def plot_variants(axes: matplotlib.axes.Axes, rows: pandas.DataFrame, x: str, y: str) -> None:
    """A curve for each variant, on logarithmic axes."""
    for style, (variant, own) in enumerate(rows.groupby("variant", sort=False)):
        axes.plot(own[x], own[y], label=variant, color=COLOURS[style], marker=MARKERS[style],
                  fillstyle="none")
    axes.set(xscale="log", yscale="log", xlabel=x, ylabel=y)
    axes.grid(alpha=0.3)
