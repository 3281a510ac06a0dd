"""--host and its companions, as far as no SSH server is needed. tests/interop has the rest."""

import shutil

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


def test_a_profile_may_print_our_own_messages(warptrace, plain_shell):
    write_script(warptrace.folder / "my shell", 'echo "warptrace: no CUDA"; exec sh -c "$2"')
    assert warptrace.record("echo", "hello", options=plain_shell).stdout == "hello\n"


def test_the_cache_may_be_named_from_the_targets_home(warptrace, plain_shell):
    home = warptrace.folder / "home"
    warptrace.environment.update(HOME=str(home), WARPTRACE_REMOTE_CACHE="~/my cache")
    assert warptrace.record("true", options=plain_shell).status == 0
    assert list(home.glob("my cache/*/warptrace-agent"))


def test_a_long_command_line_arrives(warptrace, plain_shell):
    words = ["x" * 100] * 1000
    assert warptrace.record("echo", *words, options=plain_shell).stdout.split() == words


def test_an_upload_may_change_between_file_and_folder(warptrace, plain_shell):
    def run(upload, script):
        options = [*plain_shell, "--upload", upload]
        return warptrace.record("sh", "-c", script, options=options).stdout

    name = warptrace.folder / "name"
    name.write_text("a")
    assert run("name", "cat name") == "a"
    name.unlink()
    name.mkdir()
    (name / "inner").write_text("b")
    assert run("name/inner", "cat name/inner; printf kept >name/result") == "b"
    shutil.rmtree(name)
    name.write_text("c")
    assert run("name", "cat name name.replaced-*/result") == "ckept"


def test_two_files_never_share_a_name_in_the_workspace(warptrace, plain_shell):
    for folder in ["data", "other/data"]:
        (warptrace.folder / folder).mkdir(parents=True)
        (warptrace.folder / folder / "input").write_text(folder)
    command = ["record", *plain_shell, "--upload", "data/input", "--upload"]
    assert warptrace.run(*command, "data", "--", "cat", "data/input").stdout == "data"
    result = warptrace.run(*command, str(warptrace.folder / "other/data"), "--", "true")
    assert (result.returncode, "would be uploaded as data/input" in result.stderr) == (125, True)


@pytest.mark.parametrize("upload", ["project", "project/link"])
def test_an_argument_finds_its_upload_through_a_link(warptrace, plain_shell, upload):
    for folder in ["project", "store"]:
        (warptrace.folder / folder).mkdir()
    (warptrace.folder / "store" / "input").write_text("found")
    (warptrace.folder / "project" / "link").symlink_to("../store")
    options = [*plain_shell, "--upload", upload, "--cwd", "/"]
    words = ["sh", "-c", 'cat "$0" "$1"input', "project/link/input", "project/link/"]
    assert warptrace.record(*words, options=options).stdout == "foundfound"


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
        (["--host", "a", "--upload", ""], "is empty"),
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
