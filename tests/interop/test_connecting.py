"""Each way in which a target cannot be used gets its cause and its fix."""

import socket
import subprocess

import pytest

from support.sshd import new_key, write_script


def failure(laptop, *options):
    result = laptop.run("record", "-o", "run.wtr", *options, "--", "true")
    assert result.returncode == 125, result.stderr
    assert not (laptop.folder / "run.wtr").exists()
    return result.stderr


def faking(folder, name, script):
    """A login shell for which one command is replaced."""
    (folder / "fakes").mkdir()
    write_script(folder / "fakes" / name, script)
    return write_script(folder / "login", f'PATH={folder}/fakes:$PATH exec /bin/sh "$@"')


def test_unreachable(laptop, box):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        message = failure(laptop, *box.options("-p", str(reserved.getsockname()[1])))
    assert all(words in message for words in ["unreachable", "Connection refused", "ssh -p"])


def test_refused_key(laptop, box):
    (box.sshd.folder / "user_key.pub").write_text("")
    message = failure(laptop, *box.options())
    assert all(words in message for words in ["Permission denied (publickey)", "ssh-copy-id"])


def test_an_unknown_host_key_is_never_accepted_silently(laptop, box):
    known_hosts = box.sshd.folder / "known_hosts"
    known_hosts.write_text("")
    message = failure(laptop, *box.options())
    assert all(words in message for words in ["Host key verification failed", "fingerprint"])
    assert known_hosts.read_text() == ""
    run = laptop.record("true", options=box.options("-o", "StrictHostKeyChecking=accept-new"))
    assert (run.status, "Permanently added" in run.stderr) == (0, True)


def test_changed_host_key(laptop, box):
    (box.sshd.folder / "known_hosts").write_text(f"stand-in {new_key(laptop.folder / 'other')}")
    assert "its host key has changed" in failure(laptop, *box.options())


@pytest.mark.parametrize(
    ("command", "script", "words"),
    [
        ("uname", "echo Linux ppc64le", ["linux-ppc64le", "x86-64 and aarch64"]),
        ("uname", "echo Darwin arm64", ["Darwin", "Linux or Windows"]),
        ("head", 'exec /usr/bin/head "$@" >/dev/full', ["No space left", "Free some space"]),
    ],
)
def test_unfit_machines(laptop, new_box, command, script, words):
    box = new_box(shell=faking(laptop.folder, command, script))
    message = failure(laptop, *box.options())
    assert all(part in message for part in words), message
    assert not [path for path in box.sshd.home.rglob("*") if path.is_file()]


@pytest.mark.parametrize(
    ("mount_options", "words"), [("noexec", "mounted noexec"), ("size=64k", "No space left")]
)
def test_an_unusable_home_and_its_fix(laptop, new_box, mount_options, words):
    """The home is mounted in a namespace that only the login has."""
    mount = f"mount -t tmpfs -o {mount_options} none"
    if subprocess.run(f"unshare -rm {mount} {laptop.folder}", shell=True).returncode != 0:
        pytest.skip("this machine has no user namespaces")
    inner = f'{mount} "$HOME" && exec /bin/sh "$@"'
    login = write_script(laptop.folder / "login", f"exec unshare -rm sh -c '{inner}' sh \"$@\"")
    box = new_box(shell=login)
    message = failure(laptop, *box.options())
    assert all(part in message for part in [words, "WARPTRACE_REMOTE_CACHE"]), message
    laptop.environment["WARPTRACE_REMOTE_CACHE"] = str(laptop.folder / "it's $scratch")
    assert laptop.record("true", options=box.options()).status == 0
    assert list((laptop.folder / "it's $scratch").glob("*/warptrace-agent"))


def test_a_shell_that_changes_bytes(laptop, new_box):
    login = write_script(laptop.folder / "login", r"""/bin/sh "$@" | stdbuf -o0 tr '\377' '?'""")
    assert "does not pass the agent's data" in failure(laptop, *new_box(shell=login).options())


def test_wsl_on_a_linux_machine(laptop, box):
    assert "box runs Linux" in failure(laptop, *box.options(), "--wsl")
