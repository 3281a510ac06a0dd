import os

import pytest

from support import cuda_programs


@pytest.fixture(scope="module")
def changes():
    return cuda_programs.program("changes")


@pytest.mark.parametrize("mode", ["no-descriptors", "drop-root"])
def test_recording_goes_on(warptrace, changes, mode):
    if mode == "drop-root" and os.geteuid() != 0:
        pytest.skip("it needs root")
    run = warptrace.record(changes, mode)
    assert (run.status, run.kernel_counts, run.warnings) == (0, {"spin": 3100}, {})


def test_crash_as_cuda_starts(warptrace, changes):
    run = warptrace.record(changes, "crash-at-once")
    assert (run.status, set(run.warnings)) == (139, {"unfinished-process"})


def test_range_that_is_open_at_a_kill(warptrace, changes):
    stuck = warptrace.record(changes, "hang-in-range").rows("ranges")["stuck"]
    assert (stuck["open"], stuck["host_ns"] >= 3e9) == (1, True)
