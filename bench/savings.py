"""Predicted savings beside what the fix really saves. docs/performance.md has the method."""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from results import Results
from support import cuda_programs, ordinary
from support.places import WARPTRACE

Command = list[str | Path]

FINDINGS = [
    "same-stream",
    "host-sync",
    "default-stream",
    "event-wait",
    "pageable-copy",
    "no-copy-overlap",
    "small-copies",
    "launch-bound",
    "host-gaps",
    "alloc-in-loop",
]
# Their saving depends on the kernel's code. From any other rule, no prediction is a miss.
PREDICT_NO_SAVING = {"small-grid", "low-occupancy"}


def report_on(path: Path, *options: str) -> Any:
    return json.loads(subprocess.check_output([WARPTRACE, "report", "--json", *options, path]))


def record(arguments: Command) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.wtr"
        run = subprocess.run([WARPTRACE, "record", "-o", path, *arguments], capture_output=True)
        if run.returncode != 0:
            raise RuntimeError(f"{arguments[-1]} ended with status {run.returncode}")
        return report_on(path, "--no-steps")


def compare(results: Results, title: str, before: Command, after: Command, rounds: int) -> None:
    predicted, real = [], []
    for _ in range(rounds):
        faulty, fixed = record(before), record(after)
        first = faulty["findings"][0] if faulty["findings"] else {"id": "none", "saving_ns": 0}
        predicted.append((first["saving_ns"] or 0) / 1e6)
        real.append((faulty["devices"][0]["span_ns"] - fixed["devices"][0]["span_ns"]) / 1e6)
    promised, saved = statistics.median(predicted), statistics.median(real)
    print(f"  {title:18} {first['id']:18} predicted {promised:7.2f} ms, real {saved:7.2f} ms")
    results.at_most(f"{title}: error of the saving", abs(promised - saved) / abs(saved), 0.2)


def is_near_a_real_saving(name: str, folder: Path) -> bool | None:
    """None if the planted fault is found, by a rule that predicts no saving."""
    paths = [run.result_in(folder) for run in ordinary.runs_of(name, True)]
    faulty, fixed = (report_on(path) for path in paths[:2])
    slow, fast = (json.loads(path.read_text())["step_ms"] for path in paths[2:])
    planted = ordinary.PROGRAMS[name].finding
    found = [own for own in faulty["findings"] if own["id"] == planted]
    traced: float = (faulty["steps"]["mean_ns"] - fixed["steps"]["mean_ns"]) / 1e6
    title = f"  {name:18} {planted:19}"
    reals = f"real {traced:7.3f} traced and {slow - fast:7.3f} untraced"
    if found and planted in PREDICT_NO_SAVING:
        print(f"{title} {'no prediction,':28} {reals}")
        return None
    predicted: float = sum(own["step_saving_ns"] or 0 for own in found) / 1e6
    if any(own["saving_is_lower_bound"] for own in found):
        is_near = 0 < predicted <= traced
    else:
        is_near = any(0 < 0.8 * real <= predicted <= 1.2 * real for real in [traced, slow - fast])
    remark = "" if is_near else "  off by over 20%"
    print(f"{title} predicted {predicted:7.3f} ms a step, {reals}{remark}")
    return is_near


def ordinary_programs(results: Results) -> None:
    names = [name for name, planted in ordinary.PROGRAMS.items() if planted.finding]
    runs = [run for name in names for run in ordinary.runs_of(name, True)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = ordinary.KEPT or Path(scratch)
        if failures := ordinary.run_missing(runs, folder):
            raise RuntimeError(failures[0])
        near = [is_near_a_real_saving(name, folder) for name in names]
    share = near.count(False) / (len(near) - near.count(None))
    results.at_most("ordinary programs: share of predictions off by over 20%", share, 0.1)


def savings(results: Results, rounds: int | None) -> None:
    ordinary_programs(results)
    if subprocess.run([WARPTRACE, "selftest"], capture_output=True).returncode != 0:
        print("  Without a GPU, the solver and causes.cu are left out.")
        return
    solver: Command = ["--range", "solve", "--", cuda_programs.solver()]
    compare(results, "solver", solver, [*solver, "--graph"], rounds or 3)
    causes = cuda_programs.program("causes")
    for finding in FINDINGS:
        compare(results, finding, [causes, finding], [causes, finding, "fixed"], rounds or 3)
