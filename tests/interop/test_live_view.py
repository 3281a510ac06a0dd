"""The monitor's screen in a real terminal."""

import subprocess
import time

import pytest

from support.places import WARPTRACE


@pytest.fixture
def tmux(warptrace):
    def run(*words):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", warptrace.folder / "socket", *words]
        return subprocess.check_output(command, env=warptrace.environment, text=True)

    warptrace.environment |= {"STANDIN_GPUS": ",".join(["90"] * 8), "LANG": "C.UTF-8", "PS1": "$ "}
    run("new-session", "-d", "-x", "80", "-y", "24", "bash --norc")
    yield run
    run("kill-server")


def screen_with(tmux, *parts):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        screen = tmux("capture-pane", "-p")
        if all(part in screen for part in parts):
            return screen
        time.sleep(0.05)
    raise AssertionError(screen)


def test_eight_gpus_fit_follow_a_resize_and_leave_the_terminal_as_it_was(tmux):
    tmux("send-keys", f"a=$(stty -g); {WARPTRACE} monitor", "Enter")
    screen = screen_with(tmux, "7 utilisation 5%", "512 MiB")
    lines = screen.splitlines()
    assert "q quits" in lines[0]
    assert [line.split()[0] for line in lines[2:10]] == list("01234567")
    assert "1/8 GiB" in lines[2]

    tmux("resize-window", "-x", "12", "-y", "3")
    tmux("resize-window", "-x", "160", "-y", "50")
    screen_with(tmux, "7 power 201 W", "q quits")

    tmux("send-keys", "C-z")
    assert "q quits" not in screen_with(tmux, "Stopped")
    tmux("send-keys", "fg", "Enter")
    screen_with(tmux, "q quits")

    tmux("send-keys", "q")
    assert "q quits" not in screen_with(tmux, "mean util")
    tmux("send-keys", '[ "$a" = "$(stty -g)" ] && echo as-it-$((1+1))', "Enter")
    screen_with(tmux, "as-it-2")
    assert tmux("display", "-p", "#{alternate_on} #{cursor_flag} #{wrap_flag}") == "0 1 1\n"


def test_in_the_background_it_leaves_the_terminal_alone(tmux, warptrace):
    command = f"{WARPTRACE} monitor --duration 100ms -o {warptrace.folder}/run.wtr &"
    tmux("send-keys", command, "Enter")
    screen_with(tmux, "saved; read it")
