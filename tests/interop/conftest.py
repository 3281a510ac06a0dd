"""warptrace beside other people's programs, which ./dev test --all installs."""

import pytest

from support.runner import Runner
from support.standins import library_path


@pytest.fixture
def warptrace(tmp_path):
    runner = Runner(tmp_path, LD_LIBRARY_PATH=library_path("driver", "cupti13"))
    runner.environment.pop("RANK", None)
    yield runner
    runner.close()
