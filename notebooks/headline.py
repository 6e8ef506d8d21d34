#!/usr/bin/python3
"""Draws the README's figure: notebooks/headline.py docs/headline.svg"""
import argparse

import matplotlib.figure

import study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", help="the file to write")
    image = parser.parse_args().image

    rows = study.run("polling-scaling", {"ranks": [2, 64]} if study.SMALL else {})
    figure = matplotlib.figure.Figure(figsize=(7.5, 4), layout="constrained")
    axes = figure.subplots()
    study.plot_variants(axes, rows, "ranks", "time_us")
    axes.set(title="8-byte ping-pong on simulated EDR InfiniBand", xlabel="ranks in the job",
             ylabel="one-way latency (µs)")
    sizes = sorted(set(rows["ranks"]))
    latencies = [value for value in (1, 1.5, 2, 3, 5, 10, 20, 50) if value < rows["time_us"].max()]
    axes.set_xticks(sizes, sizes)
    axes.set_yticks(latencies, latencies)
    axes.minorticks_off()
    axes.legend()
    # So that the same results give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "pollab", "svg.fonttype": "none"}):
        figure.savefig(image, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
