"""The stacks that the collector reads in the calling thread, held against Python's own."""

import json
import sys

import pytest

from support import python_programs
from support.python_programs import PROGRAMS, PYTHONS, name_of, query, record, stacks_of_kernels

each_python = pytest.mark.parametrize("python", PYTHONS, ids=name_of)


def record_text(warptrace, text, python=sys.executable, **options):
    script = warptrace.folder / "script.py"
    script.write_bytes(text if isinstance(text, bytes) else text.encode())
    return record(warptrace, python, script, **options)


@each_python
def test_frames_are_those_of_traceback(warptrace, python):
    recording = record(warptrace, python, PROGRAMS / "shapes_of_stack.py", options=["-q"])
    expected = json.loads(recording.stdout)
    stacks = stacks_of_kernels(warptrace)
    assert len(expected) == 216
    cut = stacks.pop("too_deep")
    assert cut == [[None, None, "(outer frames left out)"], *expected.pop("too_deep")[-256:]]
    assert stacks == expected
    assert recording.warnings == {}


@each_python
def test_threads_may_launch_while_the_interpreter_ends(warptrace, python):
    script = """
import atexit, threading, time
from standin_cuda import launcher
class Last:
    launch = launcher("last")
    def __del__(self):
        self.launch()
last = Last()
def forever(kernel):
    while True:
        kernel()
atexit.register(launcher("at_exit"))
for _ in range(3):
    threading.Thread(target=forever, args=[launcher("daemon", 1)], daemon=True).start()
time.sleep(0.1)
"""
    recording = record_text(warptrace, script, python)
    assert recording.status == 0
    assert recording.kernel_counts["at_exit"] == 1
    assert [row["function"] for row in recording.report["lines"] if row["launches"] > 1] == [
        "forever"
    ]


def test_a_forked_child_leaves_the_parents_stacks_alone(warptrace):
    script = """
import os
from standin_cuda import launcher, synchronize
launcher("before")()
if os.fork() == 0:
    launcher("in_child")()
    os._exit(0)
os.wait()
launcher("after")()
synchronize()
"""
    recording = record_text(warptrace, script)
    lines = {name: stack[-1][1] for name, stack in stacks_of_kernels(warptrace).items()}
    assert (recording.status, lines) == (0, {"before": 4, "after": 9})


def test_past_the_limit_stacks_are_counted_as_dropped_and_never_wrong(warptrace):
    script = """
from standin_cuda import launcher, synchronize
kernels = [launcher("even", 1), launcher("odd", 1)]
def walk(depth):
    if depth == 0:
        kernels[0]()
        kernels[1]()
        return
    walk(depth - 1)
    walk(depth - 1)
walk(17)
synchronize()
"""
    recording = record_text(warptrace, script)
    counts = query(warptrace, "select name, source_line, count(*) from kernels group by 1, 2")
    assert [row[:2] for row in counts] == [("even", None), ("even", 6), ("odd", None), ("odd", 7)]
    dropped = counts[0][2] + counts[2][2]
    assert recording.warnings["dropped-stacks"].startswith(f"{dropped + 1:,} stacks were dropped")


LAUNCH = "from standin_cuda import *\nif True:\n\tlauncher('k')()  # größe\nsynchronize()\n"


@pytest.mark.parametrize(
    "text", [LAUNCH, "\ufeff" + LAUNCH, LAUNCH.replace("\n", "\r\n"), LAUNCH.replace("\n", "\r")]
)
def test_the_recording_keeps_its_lines_however_the_file_was_saved(warptrace, text):
    record_text(warptrace, text)
    (warptrace.folder / "script.py").unlink()
    (line,) = warptrace.report("run.wtr")["lines"]
    assert (line["line"], line["source"]) == (3, "launcher('k')()  # größe")


def test_no_source_keeps_the_text_out(warptrace):
    (line,) = record_text(warptrace, LAUNCH, options=["--no-source"]).report["lines"]
    assert (line["line"], line["source"]) == (3, None)
    assert query(warptrace, "select count(source) from frames") == [(0,)]


def test_a_file_that_changed_during_the_run_gives_no_text(warptrace):
    rewrite = "import time; time.sleep(0.05); open(__file__, 'w').write('a\\nb\\nc\\nd\\n')\n"
    (line,) = record_text(warptrace, rewrite + LAUNCH).report["lines"]
    assert (line["line"], line["source"]) == (4, None)


@pytest.mark.parametrize(
    ("stacks", "kinds"),
    [
        ("python", {"python"}),
        ("native", {"native"}),
        ("all", {"python", "native"}),
        ("none", set()),
    ],
)
def test_the_option_chooses_the_kinds_of_frame(warptrace, stacks, kinds):
    recording = record_text(warptrace, LAUNCH, options=["--stacks", stacks])
    assert {kind for (kind,) in query(warptrace, "select kind from frames")} == kinds
    assert recording.report["run"]["stacks"] == stacks


def test_by_default_python_gets_native_frames_at_a_kernels_first_launch_only(warptrace):
    record_text(warptrace, "from standin_cuda import *\nfor _ in range(3): launcher('k')()\n")
    kinds = "select kind from frames join (select id as n, stack_id from kernels) on id = stack_id"
    assert query(warptrace, kinds + " order by n") == [("native",), ("python",), ("python",)]


def test_a_graphs_nodes_have_the_lines_that_captured_them(warptrace):
    script = """from standin_cuda import *
driver.cuStreamBeginCapture_v2()
launcher("first")()
launcher("second")()
driver.cuStreamEndCapture()
driver.cuGraphInstantiate()
driver.cuGraphLaunch()
synchronize()
"""
    record_text(warptrace, script)
    assert query(warptrace, "select name, source_line from kernels") == [
        ("first", 3),
        ("second", 4),
    ]
    launch = "select source_line from calls where name = 'cuGraphLaunch'"
    assert query(warptrace, launch) == [(7,)]


def test_stacks_outlast_a_selection_and_feed_flame_graphs(warptrace):
    record(warptrace, sys.executable, PROGRAMS / "host_work.py", "computing")
    whole = warptrace.report("run.wtr")
    middle = whole["steps"]["start_ns"] + whole["steps"]["mean_ns"] * 20
    window = ["--from", f"{middle}ns"]
    assert warptrace.run("export", "run.wtr", *window, "-o", "part.wtr").returncode == 0
    assert stacks_of_kernels(warptrace, file="part.wtr") == stacks_of_kernels(warptrace)
    launches = [
        {
            row["line"]: (row["launches"], row["gpu_ns"])
            for row in report["lines"]
            if row["launches"]
        }
        for report in [warptrace.report("part.wtr"), warptrace.report("run.wtr", *window)]
    ]
    assert launches[0] == launches[1]

    folded = warptrace.run("export", "run.wtr", "--format", "folded", "-o", "-").stdout
    times = {line.rsplit(" ", 1)[0]: int(line.rsplit(" ", 1)[1]) for line in folded.splitlines()}
    line = python_programs.line_marked("host_work.py", "forward")
    forward = [time for stack, time in times.items() if stack.endswith("[GPU] forward")]
    assert f"<module> (host_work.py:{line});[GPU] forward" in times
    assert sum(forward) == 70_000_000
    assert sum(times.values()) == pytest.approx(whole["devices"][0]["span_ns"], rel=1e-4)
