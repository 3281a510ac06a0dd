"""How fast a table reaches Python. docs/performance.md has the method."""

import os
import tempfile
from pathlib import Path

from reading import Command, make_wtr, race, report
from results import Results
from support.places import BUILD

KERNELS = 10_000_000
SCRIPT = f"""
import sys
sys.path.insert(0, sys.argv[1])
import pyarrow, warptrace
assert pyarrow.table(warptrace.open(sys.argv[2]).table("kernels")).num_rows == {KERNELS}
"""


def arrow(results: Results, rounds: int | None) -> None:
    python = os.environ.get("WARPTRACE_TEST_NOTEBOOK_PYTHON")
    if not python:
        raise RuntimeError("set WARPTRACE_TEST_NOTEBOOK_PYTHON to a Python that has pyarrow")
    for title, kind in [("10 million kernels", None), ("the same with stacks", "stacks")]:
        with tempfile.TemporaryDirectory() as folder:
            path = make_wtr(Path(folder) / "run.wtr", 2 * KERNELS, kind=kind)
            print(f"{title}:")
            table: Command = [python, "-c", SCRIPT, BUILD / "python", path]
            entrants = {"pyarrow.table": table, "--no-findings": report(path, "--no-findings")}
            ours, plain = race(entrants, rounds or 5)
        results.at_most(f"Arrow, {title}: over --no-findings", ours.seconds / plain.seconds, 1.5)
