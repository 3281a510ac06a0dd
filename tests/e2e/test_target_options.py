"""--host and its companions, as far as no SSH server is needed. tests/interop has the rest."""

import pytest

from support.sshd import write_script
from support.standins import app


@pytest.fixture
def plain_shell(warptrace):
    """Options for a target that is this machine's sh, reached as rsync would reach it."""
    home = warptrace.folder / "home"
    home.mkdir()
    warptrace.environment["WARPTRACE_REMOTE_CACHE"] = str(home / "cache")
    shell = write_script(warptrace.folder / "my shell", f'cd {home}; exec sh -c "$2"')
    return ["--host", "me@box", "--ssh", f"'{shell}'"]


def test_any_remote_shell_will_do(warptrace, plain_shell):
    (warptrace.folder / "input").write_text("uploaded")
    steps = app("say-file:input cat init launch:spin:1:1ms:3 sync exit:7")
    options = [*plain_shell, "--upload", "input", "-o", "%h.wtr"]
    result = warptrace.run("record", *options, "--", *steps, input="typed")
    assert (result.returncode, result.stdout) == (7, "uploaded\ntyped"), result.stderr
    assert warptrace.report("box.wtr")["devices"][0]["kernels"] == 3


def test_monitor_names_the_host(warptrace, plain_shell):
    process = warptrace.start("monitor", *plain_shell, "--interval", "10ms")
    assert process.stdout.readline().startswith("time,")
    assert "me@box" in process.stdout.readline()


def test_folder_and_environment_hold_here_too(warptrace):
    options = ["--cwd", "/", "--env", "WORD=a=b"]
    assert (
        warptrace.record(*app("say-folder say-variable:WORD"), options=options).stdout == "/\na=b\n"
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--host=-oProxyCommand=touch"], "is not a host's name"),
        (["--host", "me@-box"], "is not a host's name"),
        (["--host", "a;b"], "is not a host's name"),
        (["--host="], "host"),
        (["--host", "a", "--host", "b"], "only monitor takes several"),
        (["--host", "a", "--upload", "missing"], "there is no missing"),
        (["--host", "a", "--wsl=-x"], "not a distribution's name"),
        (["--host", "a", "--ssh", "'ssh"], "closing quote"),
        (["--upload", "."], "needs --host"),
        (["--env", "WORD"], "not NAME=VALUE"),
    ],
)
def test_wrong_usage_starts_nothing(warptrace, options, words):
    write_script(warptrace.folder / "ssh", "touch started")
    warptrace.environment["PATH"] = f"{warptrace.folder}:{warptrace.environment['PATH']}"
    result = warptrace.run("record", *options, "--", "true")
    assert (result.returncode, words in result.stderr) == (2, True), result.stderr
    assert not (warptrace.folder / "started").exists()
