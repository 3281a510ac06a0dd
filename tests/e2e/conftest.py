"""The real warptrace and collector, run against the stand-in NVIDIA libraries."""

import pytest

from support.runner import Runner
from support.standins import library_path


@pytest.fixture
def warptrace(tmp_path):
    runner = Runner(tmp_path, LD_LIBRARY_PATH=library_path("driver", "cupti13"))
    for name in ["CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "RANK", "NO_COLOR"]:
        runner.environment.pop(name, None)
    # Tests preload stand-ins, and what the collector leaks is leaked on purpose.
    runner.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0:detect_leaks=0"
    yield runner
    runner.close()
