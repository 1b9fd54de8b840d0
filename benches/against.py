#!/usr/bin/env python3
"""Runs two builds of the `all` benchmark in turns, and prints the second's times as multiples of the first's."""

import argparse
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict

UNITS: dict[str, float] = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0}
# Criterion's lower bound, estimate and upper bound.
TIMED = re.compile(r"^(\S+/\S+)\s+time:\s+\[\S+ \S+ (\S+) (\S+) ", re.MULTILINE)
# A row of `scale/vault`: ten vaults and a hundred as multiples of one, and that one.
SCALED = re.compile(r"^(.*): 10 vaults / one, 100 / one\s+(\S+), (\S+)\s+\(one: (\S+)\)", re.MULTILINE)
# A row that is a ratio already, such as the cost of recording.
ROUNDED = re.compile(r"^(.*?)\s+(\S+)  \(from ", re.MULTILINE)


def run(program: str, *arguments: str) -> str:
    # Criterion keeps its results under the working folder.
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "--bench", *arguments]
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout


def measure(program: str, workload: str) -> dict[str, float]:
    text = run(program, "--noplot", "--warm-up-time=0.5", "--measurement-time=1.5", workload)
    rows = {name: float(time) * UNITS[unit] for name, time, unit in TIMED.findall(text)}
    for name, ten, hundred, one in SCALED.findall(text):
        for count, multiple in ((1, 1.0), (10, float(ten)), (100, float(hundred))):
            rows[f"{name}, of {count} vaults"] = float(one) * multiple
    return rows | {name: float(ratio) for name, ratio in ROUNDED.findall(text)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs=2, metavar="BUILD", help="a program that `cargo bench --no-run` has made")
    parser.add_argument("workloads", nargs="+", metavar="WORKLOAD", help="a filter, as after `cargo bench --`")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    for workload in arguments.workloads:
        ratios: dict[str, list[float]] = defaultdict(list)
        for _ in range(arguments.rounds):
            old, new = (measure(build, workload) for build in arguments.builds)
            for name in old:
                if name in new:
                    ratios[name].append(new[name] / old[name])
        for name, each in ratios.items():
            print(f"{name:<68}{statistics.median(each):.2f}  (from {min(each):.2f} to {max(each):.2f})", flush=True)


if __name__ == "__main__":
    main()
