"""How fast the viewer opens and answers. docs/performance.md has the method."""

import json
import os
import shutil
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from reading import make_wtr
from results import Results


def drive(path: Path, *options: str) -> dict[str, Any]:
    cores = sorted(os.sched_getaffinity(0))[:2]
    output = subprocess.check_output(
        ["node", Path(__file__).with_name("view.js"), path, *options],
        preexec_fn=lambda: os.sched_setaffinity(0, cores),
    )
    return dict(json.loads(output))


def first_pictures(paths: list[Path], rounds: int) -> list[float]:
    """Medians. Runs differ by half, so there are many, and each file goes first in every other."""
    seconds: dict[Path, list[float]] = {path: [] for path in paths}
    for turn in range(rounds):
        for path in paths[:: -1 if turn % 2 else 1]:
            seconds[path].append(drive(path, "--first")["first_picture_s"])
    return [statistics.median(own) for own in seconds.values()]


def measure(path: Path) -> dict[str, float]:
    figures = drive(path)
    times = figures.pop("pictures_ms")
    p95 = statistics.quantiles(times, n=20)[-1]
    return {**figures, "median_ms": statistics.median(times), "p95_ms": p95}


def medians(runs: list[dict[str, float]]) -> dict[str, float]:
    return {key: statistics.median(run[key] for run in runs) for key in runs[0]}


def view(results: Results, rounds: int | None) -> None:
    if not shutil.which("node"):
        raise RuntimeError("it needs Node.js and Chromium")
    for millions, most_seconds, openings in [(1, 1, 20), (50, 10, 10)]:
        with tempfile.TemporaryDirectory() as folder:
            paths = [
                make_wtr(Path(folder) / f"{kind}.wtr", millions * 1_000_000, kind=kind)
                for kind in [None, "stacks"]
            ]
            turns = [[measure(path) for path in paths] for _ in range(rounds or 3)]
            firsts = first_pictures(paths, rounds or openings)
        plain, with_stacks = (medians(list(runs)) for runs in zip(*turns, strict=True))
        plain["first_picture_s"], with_stacks["first_picture_s"] = firsts
        title = f"view, {millions} million events"
        for name, median in [(title, plain), (f"{title} with stacks", with_stacks)]:
            print(
                f"{name}: findings after {median['findings_s']:.2f} s, median picture"
                f" {median['median_ms']:.1f} ms, warptrace {median['server_bytes'] / 1e6:.0f} MB"
            )
            results.at_most(f"{name}: first picture, s", median["first_picture_s"], most_seconds)
            results.at_most(f"{name}: a picture at p95, ms", median["p95_ms"], 16)
            results.at_most(f"{name}: the tab, MB", median["tab_bytes"] / 1e6, 300)
        for key, what in [("first_picture_s", "first picture"), ("median_ms", "median picture")]:
            results.at_most(
                f"{title}: {what}, with stacks to without", with_stacks[key] / plain[key], 1.1
            )
