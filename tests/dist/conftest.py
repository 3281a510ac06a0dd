"""The packages, unpacked away from the checkout."""

import pytest

from support.packages import unpack
from support.runner import Runner
from support.standins import library_path


@pytest.fixture(scope="session")
def linux(tmp_path_factory):
    return unpack("*-linux-x86_64.tar.gz", tmp_path_factory.mktemp("linux"))


@pytest.fixture(scope="session")
def arm(tmp_path_factory):
    return unpack("*-linux-aarch64.tar.gz", tmp_path_factory.mktemp("arm"))


@pytest.fixture(scope="session")
def windows(tmp_path_factory):
    return unpack("*-windows-x86_64.zip", tmp_path_factory.mktemp("windows"))


@pytest.fixture
def warptrace(tmp_path, linux):
    runner = Runner(tmp_path, LD_LIBRARY_PATH=library_path("driver", "cupti13"))
    runner.program = [linux / "bin/warptrace"]
    yield runner
    runner.close()
