"""warptrace beside other people's programs, which ./dev test --all installs."""

import contextlib
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest

from support.relay import Relay
from support.runner import Runner
from support.sshd import Sshd
from support.standins import library_path
from support.targets import Target, linux_environment
from support.wine import Wine, Wsl

POWERSHELL_BOX = pytest.param("powershell_box", marks=pytest.mark.full)
WINDOWS_BOXES = {"cmd_box", "powershell_box", "wsl_box"}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items: list[pytest.Function]) -> None:
    """Setting Wine up takes long, so one worker runs all the tests that need it."""
    for item in items:
        parameters = item.callspec.params if hasattr(item, "callspec") else {}
        if "wine" in item.fixturenames or parameters.get("target") in WINDOWS_BOXES:
            item.add_marker(pytest.mark.xdist_group("wine"))


@pytest.fixture
def warptrace(tmp_path: Path) -> Iterator[Runner]:
    runner = Runner(tmp_path, LD_LIBRARY_PATH=library_path("driver", "cupti13"))
    runner.environment.pop("RANK", None)
    yield runner
    runner.close()


@pytest.fixture
def laptop(warptrace: Runner) -> Runner:
    """warptrace on a machine without a GPU."""
    del warptrace.environment["LD_LIBRARY_PATH"]
    return warptrace


@pytest.fixture
def new_box(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Callable[..., Target]]:
    """Makes Linux targets, with Sshd's arguments."""
    with contextlib.ExitStack() as servers:

        def make(environment: dict[str, object] | None = None, **more: Any) -> Target:
            folder = tmp_path_factory.mktemp("box")
            variables = linux_environment(folder) | (environment or {})
            return Target(servers.enter_context(Sshd(folder, variables, **more)))

        yield make


@pytest.fixture
def box(new_box: Callable[..., Target]) -> Target:
    return new_box()


@pytest.fixture(scope="session")
def wine(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Wine]:
    folder = tmp_path_factory.mktemp("wine")
    with contextlib.closing(Wine(folder)) as running:
        running.install_standins()
        yield running
    shutil.rmtree(folder, ignore_errors=True)  # it is some 700 MB


@pytest.fixture
def cmd_box(wine: Wine, tmp_path: Path) -> Iterator[Target]:
    target = wine.serve(tmp_path / "server", "cmd")
    with target.sshd:
        yield target


@pytest.fixture
def powershell_box(wine: Wine, tmp_path: Path) -> Iterator[Target]:
    target = wine.serve(tmp_path / "server", "powershell")
    with target.sshd:
        yield target


@pytest.fixture
def wsl(wine: Wine, tmp_path_factory: pytest.TempPathFactory) -> Iterator[Wsl]:
    home = tmp_path_factory.mktemp("wsl")
    with contextlib.closing(Wsl(wine, home, linux_environment(home))) as running:
        yield running


@pytest.fixture
def wsl_box(wine: Wine, wsl: Wsl, tmp_path: Path) -> Iterator[Target]:
    with wine.serve(tmp_path / "server", "cmd", {"STANDIN_WSL": wsl.port}).sshd as sshd:
        yield Target(sshd, more_options=["--wsl"])


@pytest.fixture(params=["box", "cmd_box", POWERSHELL_BOX, "wsl_box"])
def target(request: pytest.FixtureRequest) -> Target:
    """Each kind of target in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def network() -> Iterator[Callable[[Target], tuple[Relay, list[str]]]]:
    """Puts a relay before a target, and also gives the options that go through it."""
    with contextlib.ExitStack() as relays:

        def make(target: Target) -> tuple[Relay, list[str]]:
            relay = relays.enter_context(contextlib.closing(Relay(target.sshd.port)))
            return relay, target.options("-p", str(relay.port))

        yield make
