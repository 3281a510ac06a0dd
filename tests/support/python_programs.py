"""Python programs under the stand-ins, and the stacks in their recordings."""

import os
import sqlite3
import sys
from contextlib import closing

from support.places import ROOT

PROGRAMS = ROOT / "tests" / "e2e" / "programs"


def interpreters(variable):
    return [path for path in os.environ.get(variable, "").split(":") if path]


PYTHONS = [sys.executable, *interpreters("WARPTRACE_TEST_PYTHONS")]
TORCH_PYTHONS = interpreters("WARPTRACE_TEST_TORCH_PYTHONS")


def name_of(python):
    return os.path.basename(os.path.dirname(os.path.dirname(python)))


def record(warptrace, python, *arguments, options=()):
    warptrace.environment["PYTHONPATH"] = str(ROOT / "tests" / "support")
    recording = warptrace.record(python, "-B", *arguments, options=options)
    assert "Traceback" not in recording.stderr, recording.stderr
    return recording


def line_marked(program, mark):
    lines = (PROGRAMS / program).read_text().splitlines()
    (number,) = (
        at + 1 for at, line in enumerate(lines) if line.endswith((f" # {mark}", f" // {mark}"))
    )
    return number


def query(warptrace, sql, file="run.wtr"):
    result = warptrace.run("export", file, "-o", "run.sqlite")
    assert result.returncode == 0, result.stderr
    with closing(sqlite3.connect(warptrace.folder / "run.sqlite")) as database:
        return database.execute(sql).fetchall()


def stacks_of_kernels(warptrace, kinds=("python",), file="run.wtr"):
    """For each kernel's name, the file, line and function of its frames, the outermost first."""
    columns = "id, caller_id, kind, source_file, source_line, function"
    frames = {row[0]: row[1:] for row in query(warptrace, f"select {columns} from frames", file)}
    stacks = {}
    for name, frame in query(warptrace, "select name, stack_id from kernels", file):
        stacks[name] = []
        while frame:
            frame, kind, *place = frames[frame]
            if kind in kinds:
                stacks[name].insert(0, place)
    return stacks
