"""The module warptrace, held against the program."""

import pytest

from support.runner import Runner
from support.standins import STEP, app, library_path


@pytest.fixture
def warptrace(tmp_path):
    runner = Runner(tmp_path, LD_LIBRARY_PATH=library_path("driver", "cupti13"))
    yield runner
    runner.close()


@pytest.fixture
def large(warptrace):
    """With run.wtr, which exceeds the memory limit several times."""
    warptrace.record(*app(f"init repeat:4000 {STEP} done"), options=["-q"])
    warptrace.environment["WARPTRACE_MEMORY_MIB"] = "3"
    return warptrace
