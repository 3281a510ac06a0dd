"""Predicted savings beside what the fix really saves. docs/performance.md has the method."""

import json
import statistics
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from results import Results
from support import cuda_programs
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


def record(arguments: Command) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "run.wtr"
        run = subprocess.run([WARPTRACE, "record", "-o", path, *arguments], capture_output=True)
        if run.returncode != 0:
            raise RuntimeError(f"{arguments[-1]} ended with status {run.returncode}")
        return json.loads(subprocess.check_output([WARPTRACE, "report", "--json", path]))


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


def savings(results: Results, rounds: int | None) -> None:
    solver: Command = ["--range", "solve", "--", cuda_programs.solver()]
    compare(results, "solver", solver, [*solver, "--graph"], rounds or 3)
    causes = cuda_programs.program("causes")
    for finding in FINDINGS:
        compare(results, finding, [causes, finding], [causes, finding, "fixed"], rounds or 3)
