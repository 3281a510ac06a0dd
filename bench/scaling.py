"""Whether the same number of events costs the same with ten times the ranges, GPUs or streams."""

import json
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from reading import Command, race, report
from results import Results
from support.places import BUILD, WARPTRACE

EVENTS = 2_000_000

# For each kind of make-scaling-trace: the smaller count, and how many of them a report has.
KINDS: dict[str, tuple[int, Callable[[dict[str, Any]], int]]] = {
    "ranges": (100, lambda found: len(found["ranges"])),
    "pushes": (100, lambda found: sum(row["open"] for row in found["ranges"])),
    "gpus": (100, lambda found: len(found["devices"])),
    "streams": (1000, lambda found: int(found["devices"][0]["streams"]) - 1),
}


def make_wtr(folder: str, kind: str, count: int) -> Path:
    tool = BUILD / "bin" / "make-scaling-trace"
    if not tool.exists():
        raise RuntimeError(f"there is no {tool}; build the target make-scaling-trace")
    path = Path(folder) / f"{kind}-{count}.wtr"
    subprocess.run([tool, path, str(EVENTS), kind, str(count)], check=True)
    return path


def command(path: Path, output: str) -> Command:
    return [WARPTRACE, "report", path, *output.split()]


def scaling(results: Results, rounds: int | None) -> None:
    print(f"{EVENTS:,} events")
    for kind, (count, count_in) in KINDS.items():
        with tempfile.TemporaryDirectory() as folder:
            paths = {n: make_wtr(folder, kind, n) for n in (count, 10 * count)}
            for n, path in paths.items():
                if (found := count_in(json.loads(subprocess.check_output(report(path))))) != n:
                    raise RuntimeError(f"the report has {found} of {n} {kind}")
            for output in ["--json", "--html -"]:
                entrants = {
                    f"{n:,} {kind}, {output}": command(path, output) for n, path in paths.items()
                }
                few, many = race(entrants, rounds or 3)
                title = f"{10 * count:,} {kind}, {output}"
                results.at_most(f"{title}: time over a tenth's", many.seconds / few.seconds, 1.6)
                results.at_most(f"{title}: memory likewise", many.peak_bytes / few.peak_bytes, 1.6)
