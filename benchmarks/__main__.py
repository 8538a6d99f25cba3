"""Runs each workload on minik8s and on the real control plane in turn, and prints medians and ratios."""

import argparse
import statistics
import tempfile
from collections import defaultdict
from pathlib import Path

import uvloop

from minik8s.runtime.kubeconfig import load_kubeconfig

from . import sides
from .load import Load
from .workloads import GROUPS

SIDES = {"minik8s": sides.ours, "real": sides.real}


def measure(group: str, side_name: str) -> dict[str, float]:
    workloads, nodes = GROUPS[group]

    async def rows(side: sides.Side) -> dict[str, float]:
        load = Load(load_kubeconfig(side.cluster.kubeconfig))
        try:
            return {name: figure async for name, figure in workloads(side, load)}
        finally:
            load.close()

    with tempfile.TemporaryDirectory() as folder, SIDES[side_name](Path(folder), nodes) as side:
        return uvloop.run(rows(side))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"some of: {', '.join(GROUPS)}")
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--only", choices=SIDES, help="run one side alone")
    options = parser.parse_args()
    if unknown := set(options.groups) - GROUPS.keys():
        parser.error(f"there is no group {unknown.pop()}")
    chosen = [options.only] if options.only else list(SIDES)
    print(f"Medians of {options.repeat} on {sides.describe_machine()}\n")
    print("| Workload |", " | ".join(chosen), "|" if options.only else "| Ratio |")
    print("|---" * (2 if options.only else 4) + "|")
    for group in options.groups or GROUPS:
        figures: defaultdict[str, defaultdict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
        for side in chosen * options.repeat:
            for name, figure in measure(group, side).items():
                figures[name][side].append(figure)
        for name, by_side in figures.items():
            medians = [statistics.median(by_side[side]) for side in chosen]
            print(
                f"| {name} |",
                " | ".join(f"{m:.3g}" for m in medians),
                "|" if options.only else f"| {medians[1] / medians[0]:.1f}x |",
                flush=True,
            )


main()
