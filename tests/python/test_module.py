"""All that needs no other package."""

import json
import os
import signal
import subprocess
import sys

import pytest

from support.foreign_traces import on_gpu, write_kineto
from support.places import BUILD, CASES, REAL, ROOT
from support.python_module import run_script, start_script
from support.python_programs import PYTHONS, name_of
from support.sshd import write_script

BEFORE, AFTER = (ROOT / f"examples/image_classifier/{name}.wtr" for name in ["before", "after"])
RANKS = REAL / "graph-slow"

REPORT_OR_ERROR = """
    for name in sys.argv[1:]:
        try:
            show(warptrace.open(name).report())
        except warptrace.Error as error:
            show(str(error))
"""


def program_says(warptrace, name):
    result = warptrace.run("report", "--json", name)
    if result.returncode == 0:
        return json.loads(result.stdout)
    return f"\n{result.stderr}".rpartition("\nwarptrace: ")[2].strip()


def assert_reports_equal_the_programs(warptrace, names):
    for name, ours in zip(names, run_script(warptrace, REPORT_OR_ERROR, *names), strict=True):
        assert ours == program_says(warptrace, name), name


@pytest.mark.parametrize("python", PYTHONS, ids=name_of)
def test_each_python_reports_and_hands_out_a_stream(warptrace, python):
    script = """
        trace = warptrace.open(sys.argv[1])
        show(trace.report())
        show([f"warptrace {warptrace.__version__}\\n", str(trace), trace.html()])
        show(repr(trace.table("kernels").__arrow_c_stream__()).split(" at ")[0])
    """
    report, texts, capsule = run_script(warptrace, script, BEFORE, python=python)
    assert report == warptrace.report(BEFORE)
    commands = [["--version"], ["report", BEFORE], ["report", BEFORE, "--html", "-"]]
    assert texts == [warptrace.run(*command).stdout for command in commands]
    assert capsule == '<capsule object "arrow_array_stream"'


def test_our_own_recordings_and_logs(warptrace):
    folders = [path for path in REAL.iterdir() if path.is_dir()]
    others = [*REAL.glob("memory_*"), *REAL.parent.glob("*.*"), *REAL.parent.glob("logs/*")]
    assert_reports_equal_the_programs(warptrace, [*folders, *others])


@pytest.mark.skipif(not CASES.is_dir(), reason="no real traces: set WARPTRACE_CASES")
def test_every_file_and_folder_of_the_cases(warptrace):
    assert_reports_equal_the_programs(warptrace, sorted(CASES.rglob("*")))


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        (BEFORE, "start='10s', end=12_000_000_000", "--from 10s --to 12s"),
        (BEFORE, "end=timedelta(seconds=11.5), steps=False", "--to 11.5s --no-steps"),
        (REAL.parent / "format-1.0.wtr", "range='lay*'", "--range lay*"),
        (RANKS, "start='5s'", "--from 5s"),
    ],
)
def test_selections_are_the_options(warptrace, name, arguments, options):
    script = f"""
        from datetime import timedelta
        whole = warptrace.open(sys.argv[1])
        show(warptrace.open(sys.argv[1], {arguments}).report())
        show(whole.select({arguments}).select().report())
        show(whole.report())
    """
    selected, whole = warptrace.report(name, *options.split()), warptrace.report(name)
    assert run_script(warptrace, script, name) == [selected, selected, whole]
    assert selected != whole


def test_lists_bounds_and_diff(warptrace):
    script = """
        from pathlib import Path
        before, after, ranks = map(Path, sys.argv[1:])
        show(warptrace.open(sorted(ranks.glob("*.wtr"))).report(top=1, findings=False))
        show(warptrace.diff(warptrace.open(before), after))
        show(warptrace.diff(before, after, top=1))
    """
    assert run_script(warptrace, script, BEFORE, AFTER, RANKS) == [
        warptrace.report(*sorted(RANKS.glob("*.wtr")), "--top", 1, "--no-findings"),
        json.loads(warptrace.run("diff", "--json", BEFORE, AFTER).stdout),
        json.loads(warptrace.run("diff", "--json", BEFORE, AFTER, "--top", 1).stdout),
    ]


def test_a_recording_beyond_the_memory_limit(large):
    script = "trace = warptrace.open('run.wtr'); show(trace.report()); show(trace.html())"
    report, page = run_script(large, script)
    assert (report, report["pieces"] > 3) == (large.report("run.wtr"), True)
    assert page == large.run("report", "run.wtr", "--html", "-").stdout


@pytest.mark.parametrize(
    ("call", "kinds", "words"),
    [
        ("open('missing.wtr')", "MissingFileError FileNotFoundError", "missing.wtr"),
        ("open([good, 'missing.wtr'])", "MissingFileError", "missing.wtr"),
        ("open(sys.stdin)", "TypeError", "not an open one"),
        ("open([])", "Error", "is empty"),
        ("open(good, range='none')", "UnknownRangeError LookupError", "no range"),
        ("open(good).select(step='none').report()", "UnknownRangeError", "no range"),
        ("open(good, start='2 weeks')", "Error", "2 weeks"),
        ("open(good, start=2, end=1)", "Error", "before end"),
        ("open(good, start=1.5)", "TypeError", "nanoseconds"),
        ("open(good, step='a', steps=False)", "ValueError", "contradict"),
        ("open(good + chr(0))", "ValueError", "null"),
        ("open(good).report(top=0)", "ValueError", "top"),
        ("open(good).table('kernel')", "Error", "There are: kernels, copies"),
        ("open(good).table('kernels', ['nme'])", "Error", "There are: name, kind"),
        ("open(good).table('kernels', ['id', 'id'])", "Error", "twice"),
        ("diff(good, warptrace.open(good, end='1ns'))", "Error", "no GPU work"),
    ],
)
def test_errors_are_exceptions(warptrace, call, kinds, words):
    script = f"""
        import pickle
        good = sys.argv[1]
        try:
            warptrace.{call}
        except Exception as error:
            copy = pickle.loads(pickle.dumps(error))
            show([[kind.__name__ for kind in type(copy).__mro__], str(copy)])
    """
    ((names, message),) = run_script(warptrace, script, BEFORE)
    assert (set(kinds.split()) <= set(names), words in message) == (True, True), message


def test_a_foreign_trace_beyond_the_limit_is_refused(warptrace):
    more = [on_gpu("kernel", "k", 200 + 2 * at, 1) for at in range(50_000)]
    write_kineto(warptrace.folder / "trace.json", more=more)
    warptrace.environment["WARPTRACE_MEMORY_MIB"] = "1"
    script = """
        try:
            warptrace.open("trace.json")
        except warptrace.MemoryLimitError as error:
            show(error.fix)
    """
    assert "WARPTRACE_MEMORY_MIB" in run_script(warptrace, script)[0]


def test_damaged_files_never_end_the_interpreter(warptrace):
    write_kineto(warptrace.folder / "trace.json")
    script = """
        import gzip, random, warnings
        from pathlib import Path
        warnings.simplefilter("ignore", warptrace.TraceWarning)
        noise, outcomes = random.Random(1), set()
        for name in sys.argv[1:]:
            whole = Path(name).read_bytes()
            whole = gzip.decompress(whole) if name.endswith(".gz") else whole
            for turn in range(30):
                damaged = bytearray(whole[: noise.randrange(len(whole))] if turn % 2 else whole)
                for _ in range(turn % 7):
                    damaged[noise.randrange(len(damaged))] = noise.randrange(256)
                Path("damaged").write_bytes(damaged)
                try:
                    trace = warptrace.open("damaged")
                    trace.report(), trace.html(), [*map(trace.table, warptrace.TABLES)]
                    outcomes.add("read")
                except warptrace.Error:
                    outcomes.add("refused")
        show(sorted(outcomes))
    """
    names = ["format-1.4.wtr", "graph.sqlite.gz", "logs/csv-pdsh.txt"]
    files = ["trace.json", *(REAL.parent / name for name in names)]
    assert run_script(warptrace, script, *files) == [["read", "refused"]]


def test_what_a_table_lacks_is_a_warning_at_the_callers_line(warptrace):
    (warptrace.folder / "runs").mkdir()
    (warptrace.folder / "runs" / "cut.wtr").write_bytes(BEFORE.read_bytes()[:-20_000])
    (warptrace.folder / "runs" / "notes.txt").write_text("hello")
    script = """
        import warnings
        with warnings.catch_warnings(record=True) as caught:
            warptrace.open("runs").table("kernels")
        show([[one.category.__name__, one.filename, str(one.message)] for one in caught])
    """
    ((skipped, *others),) = run_script(warptrace, script)
    assert (skipped[:2], "notes.txt" in skipped[2]) == (["TraceWarning", "<string>"], True)
    expected = [warning["message"] for warning in warptrace.report("runs")["warnings"]]
    assert (expected != [], [message for *_, message in others]) == (True, expected)


def test_other_files_of_the_same_names_are_not_taken_for_the_opened_ones(warptrace):
    script = """
        import os, shutil
        shutil.copytree(sys.argv[1], "ranks"), shutil.copytree(sys.argv[1], "other/ranks")
        trace = warptrace.open("ranks")
        os.chdir("other")
        try:
            trace.table("kernels")
        except warptrace.Error as error:
            show(error.cause)
    """
    assert "leads elsewhere" in run_script(warptrace, script, RANKS)[0]


def test_a_file_that_was_replaced_is_not_mixed_with_the_opened_one(warptrace):
    script = """
        import shutil
        shutil.copy(sys.argv[1], "run.wtr")
        whole, part = warptrace.open("run.wtr"), warptrace.open("run.wtr", start="1s")
        shutil.copy(sys.argv[2], "run.wtr")
        show(whole.select(start="1s").report() == part.report())
        try:
            part.select(start="2s")
        except warptrace.Error as error:
            show(error.cause)
    """
    is_same, cause = run_script(warptrace, script, BEFORE, AFTER)
    assert (is_same, "has changed" in cause) == (True, True)


def test_python_can_end_after_ctrl_c_on_a_silent_pipe(warptrace):
    os.mkfifo(warptrace.folder / "silent")
    process = start_script(warptrace, "warptrace.open('silent')")
    with (warptrace.folder / "silent").open("w"):
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == -signal.SIGINT


def test_python_goes_on_while_it_reads_and_ctrl_c_stops_it(warptrace):
    """The writer is a Python thread, so with the GIL held the trace would never come."""
    os.mkfifo(warptrace.folder / "endless.json")
    script = """
        import threading
        event = b'{"ph": "X", "cat": "cpu_op", "name": "a", "pid": 1, "tid": 1, "ts": 1, "dur": 1},'
        def write():
            try:
                with open("endless.json", "wb") as pipe:
                    pipe.write(b'{"traceEvents": [' + event * 100_000)
                    print("true", flush=True)
                    while True:
                        pipe.write(event * 1000)
            except BrokenPipeError:
                show("it stopped reading")
        writer = threading.Thread(target=write)
        writer.start()
        try:
            warptrace.open("endless.json")
        except KeyboardInterrupt:
            writer.join()
            show(warptrace.open(sys.argv[1]).report()["complete"])
    """
    process = start_script(warptrace, script, BEFORE)
    assert process.stdout.readline() == "true\n"
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[0] == '"it stopped reading"\ntrue\n'


def test_nsys_is_run_without_touching_pythons_children_and_ends_with_ctrl_c(warptrace):
    write_script(warptrace.folder / "nsys", "kill -INT $PPID; exec sleep 600")
    (warptrace.folder / "run.nsys-rep").write_text("NVIDIA Tegra Profiler Report 2024")
    warptrace.environment["PATH"] = f"{warptrace.folder}:{os.defpath}"
    script = """
        import os, subprocess
        child = subprocess.Popen(["sh", "-c", "exit 7"])
        os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT)
        try:
            warptrace.open("run.nsys-rep")
        except KeyboardInterrupt:
            show(child.wait())
    """
    assert run_script(warptrace, script) == [7]
    assert list(warptrace.temporary.iterdir()) == []


def test_threads_share_a_trace(warptrace):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        trace = warptrace.open(sys.argv[1])
        with ThreadPoolExecutor(8) as pool:
            tables = pool.map(trace.table, warptrace.TABLES)
            reports = [pool.submit(trace.report) for _ in range(4)]
            show([table.name for table in tables] == list(warptrace.TABLES))
            show([report.result() for report in reports])
    """
    assert run_script(warptrace, script, BEFORE) == [True, [warptrace.report(BEFORE)] * 4]


def test_the_module_runs_the_program_with_the_usual_signals():
    words = [
        "record",
        "-q",
        "-o",
        os.devnull,
        "--",
        "sh",
        "-c",
        "grep SigIgn /proc/self/status; exit 3",
    ]
    direct, by_python = (
        subprocess.run([*program, *words], cwd=BUILD / "python", capture_output=True)
        for program in [[BUILD / "bin/warptrace"], [sys.executable, "-B", "-m", "warptrace"]]
    )
    assert (by_python.returncode, by_python.stdout) == (3, direct.stdout)
