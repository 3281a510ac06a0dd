import pytest

from support import cuda_programs
from support.runner import Runner


@pytest.fixture
def warptrace(tmp_path):
    runner = Runner(tmp_path, XLA_PYTHON_CLIENT_PREALLOCATE="false")
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def known():
    return cuda_programs.program("known")


@pytest.fixture(scope="session")
def features():
    return cuda_programs.program("features")
