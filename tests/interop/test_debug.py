"""A real cuda-gdb on host code, here and through a real sshd by both routes."""

import os
import pty
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from support.ide import Ide
from support.sshd import write_script
from support.targets import eventually, processes_with

pytestmark = pytest.mark.full

SOURCE = r"""#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int twice(int n) {
  int result = 2 * n;  /* the marked line */
  return result;
}
int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) printf("[%s]\n", argv[i]);
  printf("answer %d %s\n", twice(21), getenv("COLOUR") ? getenv("COLOUR") : "");
  fflush(stdout);
  fprintf(stderr, "to stderr\n");
  while (getenv("FOREVER")) sleep(1);
  return 3;
}
"""
ROUTES = pytest.mark.parametrize("route", ["local", "target"])


@pytest.fixture
def app(laptop):
    source = laptop.folder / "src é" / "app.c"
    source.parent.mkdir()
    source.write_text(SOURCE)
    (laptop.folder / "build").mkdir()
    command = ["gcc", "-g", "../src é/app.c", "-o", "../app"]
    subprocess.run(command, cwd=laptop.folder / "build", check=True)
    return laptop.folder / "app"


@pytest.fixture
def box(new_box):
    """With a toolkit that is not on its PATH."""
    return new_box({"CUDA_HOME": Path(shutil.which("cuda-gdb")).resolve().parents[1]})


def commands(*texts):
    return [f"--ex={text}" for text in texts]


def nothing_runs_on(box):
    return eventually(lambda: not processes_with(str(box.sshd.home)))


@pytest.mark.parametrize("route", ["local", "target", None])
def test_a_scripted_session(laptop, box, app, route):
    words = ["a b", "", "it's", '"q"', "$HOME;`id`", "back\\slash", "*", "two\nlines", "end "]
    options = [*box.options(), "--debugger", route] if route else []
    script = commands("break twice", "run", "print n", "next", "print result", "continue")
    result = laptop.run("debug", *options, "--env", "COLOUR=red", *script, "./app", *words)
    assert result.returncode == 3, result
    for expected in ["the marked line", "$1 = 21", "$2 = 42", "answer 42 red"]:
        assert expected in result.stdout, result
    assert "".join(f"[{word}]\n" for word in words) in result.stdout
    assert "to stderr" in result.stderr and "pid =" not in result.stderr
    assert nothing_runs_on(box)


def test_a_debugger_on_the_target_reads_copies_of_our_sources(laptop, box, app):
    script = commands("list twice", "info source")
    result = laptop.run("debug", *box.options(), "--debugger=target", *script, "./app")
    assert "the marked line" in result.stdout and f"Located in {box.sshd.home}" in result.stdout


@ROUTES
def test_a_program_that_only_the_target_has(laptop, box, app, route):
    app.rename(box.sshd.home / "app")
    script = commands("break twice", "run", "print n")
    result = laptop.run("debug", *box.options(), "--debugger", route, *script, "./app")
    assert (result.returncode, "$1 = 21" in result.stdout) == (0, True), result
    assert nothing_runs_on(box)


@ROUTES
def test_ctrl_c_interrupts_the_program_and_not_the_session(laptop, box, app, route):
    options = [*box.options(), "--debugger", route, "--env", "FOREVER=1"]
    session = laptop.start("debug", *options, *commands("run", "backtrace"), "./app")
    assert any("answer 42" in line for line in session.stdout)
    os.killpg(session.pid, signal.SIGINT)
    assert " in main " in session.stdout.read()
    assert (session.wait(), nothing_runs_on(box)) == (0, True)


@ROUTES
def test_nothing_is_left_after_a_kill(laptop, box, app, route):
    options = [*box.options(), "--debugger", route, "--env", "FOREVER=1"]
    session = laptop.start("debug", *options, *commands("run"), "./app")
    assert any("answer 42" in line for line in session.stdout)
    session.kill()
    assert nothing_runs_on(box)
    assert eventually(lambda: not processes_with(f"/proc/{session.pid}/fd/"))


@pytest.mark.parametrize(
    ("script", "status"),
    [(["break twice", "run", "set language fortran", "print n"], 0), (["run", "backtrace"], 3)],
)
def test_the_status_is_the_programs_once_it_has_ended(laptop, app, script, status):
    result = laptop.run("debug", *commands(*script), "./app")
    assert (result.returncode, "Quit anyway" in result.stdout) == (status, False), result


@ROUTES
@pytest.mark.parametrize("mode", ["--ex=run", "--mi"])
def test_a_lost_connection_is_no_success(laptop, box, app, route, mode):
    noted = laptop.folder / "ssh.pid"
    ssh = write_script(laptop.folder / "ssh", f'echo $$ >"{noted}"; exec "{box.sshd.ssh}" "$@"')
    options = ["--host=box", f"--ssh={ssh}", "--debugger", route, "--env", "FOREVER=1"]
    session = laptop.start("debug", *options, mode, "./app")
    print("-exec-run", file=session.stdin, flush=True)
    assert any("answer 42" in line for line in session.stdout)
    os.kill(int(noted.read_text()), signal.SIGKILL)
    for line in session.stdout:
        if "Remote connection closed" in line:
            break
    _, said = session.communicate()
    assert (session.returncode, "connection to box was lost" in said) == (255, True), said
    assert nothing_runs_on(box)


@pytest.mark.parametrize("route", ["local", "target", None])
def test_eclipse(laptop, box, app, route):
    options = [*box.options(), "--debugger", route] if route else []
    assert "GNU gdb" in laptop.run("debug", "--mi", *options, "--version").stdout
    console, terminal = pty.openpty()
    ide = Ide(laptop.start("debug", "--mi", *options, "--interpreter", "mi2", "--nx"))
    ide.start_as_eclipse(app, os.ttyname(terminal))
    source = laptop.folder / "src é" / "app.c"
    ide.send(f'-break-insert -f "\\"{source}\\":5"')
    stop = ide.until_stopped("-exec-run --thread-group i1")
    assert f'fullname="{laptop.folder}/src ' in stop
    assert 'value="21"' in ide.send("-var-create --thread 1 --frame 0 - * n")
    assert 'exit-code="03"' in ide.until_stopped("-exec-continue")
    printed = b""
    while b"to stderr" not in printed:
        printed += os.read(console, 4096)
    assert b"answer 42" in printed
    assert (ide.leave(), nothing_runs_on(box)) == (0, True)


@ROUTES
def test_vs_code(laptop, box, app, route):
    options = [*box.options(), "--debugger", route, "--env", "FOREVER=1"]
    ide = Ide(laptop.start("debug", "--mi", *options, "--interpreter=mi"))
    assert "no program" in ide.send("-file-exec-and-symbols /no/such", may_fail=True)
    ide.start_as_vs_code(app)
    ide.send("-break-insert -f app.c:6")
    ide.until_stopped("-exec-run")
    assert 'name="result",value="42"' in ide.send("-stack-list-variables 1")
    ide.send("-exec-continue")
    ide.wait_for('@"answer 42')
    assert "SIGINT" in ide.until_stopped("-exec-interrupt")
    assert all(line[:1] in "0123456789*=~@&(^+" for line in ide.transcript), ide.transcript
    ide.process.stdin.close()
    ide.process.wait()
    assert nothing_runs_on(box)


def test_a_host_without_cuda_uses_the_targets_debugger(laptop, box, app):
    laptop.environment["PATH"] = os.defpath
    for name in ["CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"]:
        laptop.environment.pop(name, None)
    if list(Path("/usr/local").glob("cuda*/bin/cuda-gdb")):
        pytest.skip("this machine's toolkit has a cuda-gdb")
    result = laptop.run("debug", *box.options(), *commands("run"), "./app")
    assert (result.returncode, " on box" in result.stderr) == (3, True), result
    refused = laptop.run("debug", "--env", "A=1", "./app", "a b")
    assert (refused.returncode, "has no cuda-gdb" in refused.stderr) == (125, True)
    assert "warptrace debug --env A=1 --crash -- ./app 'a b'" in refused.stderr


def test_doctor_says_which_debugger_would_run(laptop, box):
    assert "[ok] Debugging: cuda-gdb 13" in laptop.run("doctor", *box.options()).stdout


def test_a_script_is_refused_with_the_command_that_works(laptop):
    (laptop.folder / "train.py").write_text("#!/usr/bin/env python3\n")
    result = laptop.run("debug", "./train.py", "a b")
    assert (result.returncode, "-- python3 ./train.py 'a b'" in result.stderr) == (125, True)


def test_ctrl_c_in_the_second_run_leaves_nothing_on_the_target(laptop, box):
    marker = laptop.folder / "ran"
    linger = """sh -c 'touch "$0.again"; while :; do sleep 1; done' "$0" & wait"""
    script = f'[ -e "$0" ] && {{ {linger}; }}; touch "$0"; exec "$@"'
    program = ["sh", "-c", script, marker, *box.app("init launch:bad:1:1ms sync exit:1")]
    session = laptop.start("debug", "--crash", *box.options(), "--", *program)
    assert eventually(marker.with_suffix(".again").exists)
    folders = box.sshd.home.parent / "tmp"
    assert list(folders.iterdir())
    os.killpg(session.pid, signal.SIGINT)
    _, said = session.communicate()
    assert (session.returncode, "GPU fault: bad" in said) == (1, True), said
    assert eventually(lambda: not processes_with(str(marker)))
    assert list(folders.iterdir()) == []
