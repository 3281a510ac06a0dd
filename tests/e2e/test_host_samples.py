"""What the recorder sees of Python's threads between their CUDA calls, and what follows."""

import json
import sys

import pytest

from support.python_programs import PROGRAMS, PYTHONS, line_marked, name_of, query, record

each_python = pytest.mark.parametrize("python", PYTHONS, ids=name_of)


def run(warptrace, mode, python=sys.executable):
    return record(warptrace, python, PROGRAMS / "host_work.py", mode)


def host_gaps(report):
    (finding,) = (one for one in report["findings"] if one["id"] == "host-gaps")
    return finding


@pytest.mark.parametrize(
    ("mode", "said", "advised"),
    [
        ("computing", "computes on the CPU", "Do that work on the GPU"),
        ("writing_logs", "writes logs", "Log every so many steps"),
        ("command", "waits for a command", "Run it less often"),
        ("lock", "waits for a lock, while another thread is at host_work.py", "takes the lock"),
    ],
)
def test_a_gap_is_put_down_to_what_ran_in_it(warptrace, mode, said, advised):
    recording = run(warptrace, mode)
    finding = host_gaps(recording.report)
    line = line_marked("host_work.py", mode)
    assert finding["where"][0]["line"] == line
    assert said in finding["message"]
    assert advised in finding["fix"]
    assert f"at host_work.py:{line} in " in recording.stderr
    assert max(recording.report["lines"], key=lambda row: row["idle_ns"])["line"] == line


@each_python
def test_garbage_collection_is_told_from_computing(warptrace, python):
    finding = host_gaps(run(warptrace, "collecting", python).report)
    assert finding["where"][0]["line"] == line_marked("host_work.py", "collecting")
    assert "collects garbage" in finding["message"]
    assert finding["fix"].startswith("Remove gc.collect()")


@pytest.mark.parametrize("python", [one for one in PYTHONS if name_of(one)[-1] != "t"], ids=name_of)
def test_a_wait_for_the_gil_names_the_thread_that_holds_it(warptrace, python):
    finding = host_gaps(run(warptrace, "gil", python).report)
    assert finding["where"][0]["line"] == line_marked("host_work.py", "gil")
    assert "waits for the GIL" in finding["message"]


@pytest.mark.parametrize("mode", ["producer", "future"])
def test_a_wait_for_the_programs_own_thread_is_lost_time(warptrace, mode):
    finding = host_gaps(run(warptrace, mode).report)
    assert finding["where"][0]["line"] == line_marked("host_work.py", mode)


@each_python
@pytest.mark.parametrize(("mode", "said"), [("sleeping", "sleeps"), ("serving", "waits for input")])
def test_a_server_loses_no_time_between_its_requests(warptrace, python, mode, said):
    recording = run(warptrace, mode, python)
    report = recording.report
    saved = sum(one["saving_ns"] or 0 for one in report["findings"] if one["id"] == "host-gaps")
    assert saved < report["devices"][0]["idle"]["host-busy"] / 4  # a busy machine adds some
    screen = " ".join(recording.stderr.split())
    assert f"the program {said} at host_work.py:{line_marked('host_work.py', mode)}" in screen


@each_python
def test_children_are_sampled_as_part_of_their_parent(warptrace, python):
    recording = run(warptrace, "children", python)
    line = line_marked("host_work.py", "child")
    asleep = query(
        warptrace,
        "select pid, own_pid, sum(duration_ns) from stack_samples "
        f"where source_line = {line} and state = 'asleep' group by 1, 2 order by 2",
    )
    assert len(asleep) == 2
    # The spawned one imports the stand-in, and so is traced itself, but has no GPU work.
    for pid, own_pid, time in asleep:
        assert pid == recording.report["processes"][0]["pid"] != own_pid
        assert time > 100_000_000


def test_a_hang_names_the_lines_that_its_threads_stand_at(warptrace):
    failure = run(warptrace, "deadlock").report["failure"]
    lines = [line_marked("host_work.py", mark) for mark in ["deadlock", "the other half"]]
    assert (failure["id"], [place["line"] for place in failure["where"]]) == ("host-hang", lines)


def test_diff_follows_a_line_that_an_edit_has_moved(warptrace):
    text = (PROGRAMS / "host_work.py").read_text()
    for name, edited in [
        ("before", text),
        ("after", "\n\n" + text.replace("range(1_000_000)", "range(9)")),
    ]:
        (warptrace.folder / f"{name}.py").write_text(edited)
        record(warptrace, sys.executable, f"{name}.py", "computing")
        (warptrace.folder / "run.wtr").rename(warptrace.folder / f"{name}.wtr")
    lines = json.loads(warptrace.run("diff", "before.wtr", "after.wtr", "--json").stdout)["steps"][
        "lines"
    ]
    assert lines[0]["source"].endswith("# computing")
    assert lines[0]["delta_ns"] < 0
    for line in lines:
        if line["source"] == "forward()  # forward":
            assert line["before_ns"] and line["after_ns"]
            assert line["line"] == line_marked("host_work.py", "forward") + 2


def test_where_the_system_forbids_sampling_that_is_said_once(warptrace):
    """A filter refuses the call, as a container's may."""
    refusing = """
import ctypes, os, platform, struct, sys
call = {"x86_64": 310, "aarch64": 270}[platform.machine()]
steps = [(0x20, 0, 0, 0), (0x15, 0, 1, call), (6, 0, 0, 0x50001), (6, 0, 0, 0x7FFF0000)]
rules = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc = ctypes.CDLL(None)
assert libc.prctl(38, 1, 0, 0, 0) == 0
assert libc.prctl(22, 2, struct.pack("HP", len(steps), ctypes.addressof(rules)), 0, 0) == 0
os.execv(sys.argv[1], sys.argv[1:])
"""
    warptrace.program = [sys.executable, "-c", refusing, *warptrace.program]
    recording = run(warptrace, "computing")
    assert [warning["id"] for warning in recording.report["warnings"]] == ["no-stack-samples"]
    place = host_gaps(recording.report)["where"][0]  # a busy machine adds gaps elsewhere
    assert (place["source"], place["is_after"]) == ("synchronize()", True)
