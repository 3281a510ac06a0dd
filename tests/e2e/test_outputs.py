"""No command destroys a file of another kind, and none hides a failed write."""

import gzip
import json
import os
import re
import resource
import signal
import sqlite3
from contextlib import closing

import pytest

from support import foreign_traces as traces
from support.places import ROOT
from support.standins import app
from support.targets import eventually

FIXTURES = ROOT / "tests" / "fixtures"
RECORDING = FIXTURES / "format-1.0.wtr"
FACTS = FIXTURES / "facts-1.json"

# By the extension of what they write. The output's name goes at the end.
WRITERS = {
    ".html": ["report", RECORDING, "--html"],
    ".wtr": ["export", RECORDING, "--format", "wtr", "-o"],
    ".pftrace": ["export", RECORDING, "--format", "perfetto", "-o"],
    ".sqlite": ["export", RECORDING, "--format", "sqlite", "-o"],
    ".csv": ["export", RECORDING, "--format", "csv", "--table", "calls", "-o"],
    ".json": ["doctor", "--save"],
    "-monitor.wtr": ["monitor", "--duration", "1ms", "-o"],
}


def write(warptrace, extension, name):
    """Whether it did. Doctor's verdict on this machine is another matter."""
    result = warptrace.run(*WRITERS[extension], name)
    assert result.returncode in (0, 1, 2)
    return result.returncode != 2, result.stderr


@pytest.mark.parametrize("extension", WRITERS)
def test_a_file_of_another_kind_is_not_replaced(warptrace, extension):
    precious = {
        "train.py": b"import torch\n",
        "rank0.json.gz": gzip.compress(json.dumps(traces.kineto()).encode()),
        # An extension does not outweigh a trace.
        f"trace{extension}": json.dumps(traces.kineto()).encode(),
        f"nsys{extension}": traces.write_nsys(warptrace.folder / "nsys").read_bytes(),
        f"settings{extension}": b'{"batch": 64}',
        f"summary{extension}": b"Time (%),Total Time (ns),Instances,Name\n",
    }
    for name, content in precious.items():
        (warptrace.folder / name).write_bytes(content)
        is_written, said = write(warptrace, extension, name)
        assert (is_written, f"will not replace {name}" in said) == (False, True)
        assert (warptrace.folder / name).read_bytes() == content


@pytest.mark.parametrize("extension", WRITERS)
def test_its_own_kind_is_replaced_by_content_or_extension(warptrace, extension):
    (warptrace.folder / f"old{extension}".upper()).write_text("old")
    (warptrace.folder / "empty").touch()
    for name in [f"old{extension}".upper(), "empty", "empty"]:
        is_written, said = write(warptrace, extension, name)
        assert is_written, said
        assert (warptrace.folder / name).stat().st_size > len("old")


@pytest.mark.parametrize("extension", WRITERS)
def test_a_recording_in_progress_is_not_replaced(warptrace, extension):
    recorder = warptrace.start_recording(*app("init launch:k:1:1us say:ready cat"))
    recorder.stdout.readline()
    is_written, said = write(warptrace, extension, "run.wtr")
    assert (is_written, "is recording to run.wtr" in said) == (False, True)
    assert warptrace.finish(recorder).kernel_counts == {"k": 1}


def test_a_table_of_events_does_not_replace_the_monitors_log(warptrace):
    warptrace.run("monitor", "--duration", "1ms", "-o", "log.csv")
    warptrace.run("monitor", "--duration", "1ms", "-o", "log.wtr")
    log = (warptrace.folder / "log.csv").read_text()
    assert warptrace.run("export", RECORDING, "-o", "log.csv").returncode == 2
    assert (warptrace.folder / "log.csv").read_text() == log
    assert warptrace.run("export", "log.wtr", "-o", "log.csv").returncode == 0


def test_a_recording_that_begins_during_an_export_is_not_replaced(warptrace):
    exporter = warptrace.start("export", "-", "-o", "run.wtr")
    assert eventually(lambda: list(warptrace.folder.glob(".warptrace-*.part")))
    recorder = warptrace.start_recording(*app("init launch:k:1:1us say:ready cat"))
    recorder.stdout.readline()
    exporter.communicate(json.dumps(traces.kineto()))
    assert (exporter.returncode, warptrace.finish(recorder).kernel_counts) == (2, {"k": 1})


@pytest.mark.parametrize("command", ["record", "monitor"])
def test_a_file_that_something_else_replaces_is_not_called_saved(warptrace, command):
    script = "echo other > new; mv new run.wtr"
    said = warptrace.run(command, "-o", "run.wtr", "--", "sh", "-c", script).stderr
    assert ("was replaced" in said, "saved" in said) == (True, False)


PRINTERS = {
    "monitor": ["monitor", "--duration", "1s"],
    "report": ["report", RECORDING],
    "diff": ["diff", RECORDING, RECORDING],
    "export": ["export", RECORDING, "--format", "csv", "-o", "-"],
    "view": ["view", "--no-open", RECORDING],
    "doctor": ["doctor", "--load", FACTS],
    "compat": ["compat", "--cuda", "12.8"],
    "selftest": ["selftest"],
    "help": ["report", "--help"],
    "version": ["--version"],
    "manual": ["--manual"],
}


@pytest.mark.parametrize("name", PRINTERS)
def test_a_full_disk_is_an_error(warptrace, name):
    with open("/dev/full", "w") as full:
        result = warptrace.run(*PRINTERS[name], stdout=full)
    assert result.returncode == (1 if name == "selftest" else 2)
    assert "No space left" in result.stderr


@pytest.mark.parametrize("name", ["monitor", "report", "export", "help"])
def test_a_closed_pipe_is_no_error(warptrace, name):
    reader, writer = os.pipe()
    os.close(reader)
    result = warptrace.run(
        *PRINTERS[name],
        stdout=writer,
        preexec_fn=lambda: signal.signal(signal.SIGPIPE, signal.SIG_IGN),
    )
    os.close(writer)
    assert (result.returncode, result.stderr) == (0, "")


def test_a_file_on_a_full_disk_is_not_called_saved(warptrace):
    assert warptrace.run("selftest", "-o", "/dev/full").returncode == 2

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400, 400))

    watch = ["monitor", "--interval", "1ms", "-o", "log.csv", "--", "sleep", "1"]
    said = warptrace.run(*watch, preexec_fn=small_disk).stderr
    assert ("File too large" in said, "saved" in said) == (True, False)


def chunk_starts(content):
    return [match.start() for match in re.finditer(b"\xf1wtr\xc4\x9b\x07\xe3", content)]


@pytest.mark.parametrize("loss", ["cut", "damaged"])
@pytest.mark.parametrize("source", ["recorded", "imported"])
def test_losses_survive_conversions(warptrace, source, loss):
    if source == "recorded":
        warptrace.record(*app("init repeat:4 launch:k:1:1us sleep:120ms done"))
    else:
        warptrace.run("export", traces.write_kineto(warptrace.folder / "a"), "-o", "run.wtr")
    whole = (warptrace.folder / "run.wtr").read_bytes()
    for start in chunk_starts(whole)[1:]:
        broken = whole[: start + 70] + (b"" if loss == "cut" else b"????" + whole[start + 74 :])
        (warptrace.folder / "broken.wtr").write_bytes(broken)
        report = warptrace.report("broken.wtr")
        assert loss in [warning["id"] for warning in report["warnings"]]
        for original, copy in [("broken.wtr", "once.wtr"), ("once.wtr", "twice.wtr")]:
            assert "keep it" in warptrace.run("export", original, "-o", copy).stderr
            assert warptrace.report(copy) == report


def test_tables_and_perfetto_carry_the_warnings(warptrace):
    (warptrace.folder / "cut.wtr").write_bytes(RECORDING.read_bytes()[:-10])
    warnings = [tuple(each.values()) for each in warptrace.report("cut.wtr")["warnings"]]
    for name in ["out.sqlite", "out.pftrace"]:
        warptrace.run("export", "cut.wtr", "-o", name)
    with closing(sqlite3.connect(warptrace.folder / "out.sqlite")) as database:
        assert database.execute("SELECT * FROM warnings").fetchall() == warnings
    assert b"The recording is cut off" in (warptrace.folder / "out.pftrace").read_bytes()
    table = warptrace.run("export", "cut.wtr", "--format=csv", "--table=warnings", "-o-").stdout
    assert table.startswith('warning,message\n"cut",')
