import json
import os
import pty

import pytest

from support.places import REAL, ROOT

FIXTURES = ROOT / "tests" / "fixtures"
RECORDING = FIXTURES / "format-1.0.wtr"


def assert_holds(actual, expected, where="report"):
    """Keys may be added, but what a release said must still be said."""
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert_holds(actual[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, value in enumerate(expected):
            assert_holds(actual[index], value, f"{where}[{index}]")
    else:
        assert actual == expected, where


@pytest.mark.parametrize("recording", sorted(FIXTURES.glob("format-*.wtr")), ids=lambda p: p.stem)
def test_recordings_of_every_released_format_open_whole(warptrace, recording):
    assert_holds(
        warptrace.report(recording), json.loads(recording.with_suffix(".json").read_text())
    )


def test_windows_add_up_to_the_whole(warptrace):
    (whole,) = warptrace.report(RECORDING)["devices"]
    (replays,) = warptrace.report(RECORDING, "--range", "replay")["devices"]
    middle = f"{replays['start_ns'] + 1_500_000}ns"
    parts = [warptrace.report(RECORDING, side, middle)["devices"][0] for side in ["--to", "--from"]]
    for figure in ["busy_ns", "kernel_sum_ns", "copy_ns"]:
        assert sum(part[figure] for part in parts) == whole[figure]


def test_unknown_range_lists_the_known_ones(warptrace):
    result = warptrace.run("report", RECORDING, "--range", "replya")
    assert result.returncode == 2
    assert "replay" in result.stderr


def test_standard_input(warptrace):
    with RECORDING.open("rb") as file:
        piped = warptrace.run("report", "--json", "-", stdin=file)
    assert json.loads(piped.stdout)["devices"] == warptrace.report(RECORDING)["devices"]


@pytest.mark.parametrize("content", [None, b"", b"hello, world\n"])
def test_unreadable_input(warptrace, content):
    if content is not None:
        (warptrace.folder / "[a,b]").write_bytes(content)
    result = warptrace.run("report", "[a,b]")
    assert (result.returncode, result.stdout, "[a,b]" in result.stderr) == (2, "", True)


@pytest.mark.parametrize("no_color", ["", "1"])
def test_colour_only_on_a_terminal(warptrace, no_color):
    warptrace.environment.update(NO_COLOR=no_color, TERM="xterm")
    assert "\x1b" not in warptrace.run("report", RECORDING).stdout
    ours, theirs = pty.openpty()
    warptrace.run("report", "--top", "1", RECORDING, stdout=theirs)
    assert (b"\x1b[1m" in os.read(ours, 65536)) == (not no_color)
    os.close(ours)
    os.close(theirs)


def lists_of_objects(value, path=""):
    if isinstance(value, dict):
        for key, member in value.items():
            yield from lists_of_objects(member, f"{path}.{key}".lstrip("."))
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        yield path, value
        for row in value:
            yield from lists_of_objects(row, path)


def test_top_bounds_every_list_of_the_json_and_counts_the_rest(warptrace):
    whole, bounded = (warptrace.report(REAL / "fsdp-slow", *top) for top in [[], ["--top", 2]])
    lengths = {len(rows) for path, rows in lists_of_objects(bounded) if path != "warnings"}
    assert (max(lengths), whole["omitted"]) == (2, {})
    for key in ["warnings", "verdict"]:
        assert bounded[key] == whole[key]
    assert bounded["kernels"] == whole["kernels"][:2]
    assert bounded["omitted"]["kernels"] == len(whole["kernels"]) - 2
    assert bounded["omitted"]["in_steps.calls"] == len(whole["in_steps"]["calls"]) - 2
    assert bounded["omitted"]["ranks"] == 1
