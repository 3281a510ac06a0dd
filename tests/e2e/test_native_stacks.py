"""Native stacks, which the collector takes as addresses and the recorder names."""

import shutil
import subprocess

import pytest

from support.python_programs import PROGRAMS, line_marked, query, stacks_of_kernels
from support.standins import app


def build(warptrace, *flags):
    shutil.copy(PROGRAMS / "native.cpp", warptrace.folder)
    command = ["g++", "-O1", "-pthread", *flags, "native.cpp", "-o", "native", "-ldl"]
    subprocess.run(command, cwd=warptrace.folder, check=True)
    return warptrace.folder / "native"


@pytest.mark.parametrize("flags", [["-g"], ["-g", "-gdwarf-4", "-no-pie"]], ids=" ".join)
def test_each_launch_has_its_own_lines_with_the_inlined_ones(warptrace, flags):
    program = build(warptrace, *flags)
    warptrace.record(program)
    program.unlink()
    distinct = "select name, count(distinct stack_id), count(stack_id) from kernels group by 1"
    assert query(warptrace, distinct) == [
        ("above", 1, 100),
        ("first", 1, 100),
        ("second", 1, 100),
        ("threaded", 1, 1),
    ]
    for name, stack in stacks_of_kernels(warptrace, ["native"]).items():
        own = [frame for frame in stack if (frame[0] or "").endswith("native.cpp")]
        assert own[-4][1] == line_marked("native.cpp", name)
        for frame, function in zip(own[-3:], ["shared", "launch", "call"], strict=True):
            assert function in frame[2]


def test_without_debug_information_a_line_is_a_function_of_the_program(warptrace):
    lines = warptrace.record(build(warptrace)).report["lines"]
    assert [(row["file"], row["line"], row["function"], row["launches"]) for row in lines] == [
        ("native", None, "shared", 301)
    ]


def test_a_stripped_program_keeps_its_addresses_and_names_no_line(warptrace):
    recording = warptrace.record(build(warptrace, "-s"))
    assert (recording.report["lines"], recording.warnings) == ([], {})
    unnamed = "select count(*), count(address) from frames where module = 'native'"
    ((frames, addresses),) = query(warptrace, unnamed)
    assert frames == addresses > 0


def test_a_storm_of_launches_gets_the_stacks_of_its_first_ones_and_loses_no_call(warptrace):
    recording = warptrace.record(*app("init launch:k:1:1ns:40000 sync"))
    assert recording.rows("calls")["cuLaunchKernel"]["count"] == 40_000
    assert [row["launches"] for row in recording.report["lines"]] == [40_000]
