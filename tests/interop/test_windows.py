"""The Windows programs under Wine, which is not Windows; see docs/remote.md."""

import json
import re
import shutil
import sqlite3
import subprocess
import urllib.request

import pytest

from support.places import CASES, ROOT, WARPTRACE
from support.sshd import write_script
from support.standins import app
from support.wine import APP_EXE, WARPTRACE_EXE, WINE

WORK = "init launch:spin:1:1ms:3 sync"
OWN_FILES = [*sorted((ROOT / "tests" / "fixtures").glob("*.[wg]*")), *ROOT.glob("examples/*/*.wtr")]
EXAMPLE = ROOT / "examples" / "conjugate_gradient" / "calls.wtr"
NO_CASES = {".md", ".py", ".sh"}
SHARED_FILES = [
    path
    for folder in ["known", "smi", "traces"]
    for path in sorted((CASES / folder).rglob("*"))
    if path.is_file() and path.suffix not in NO_CASES and path.name != "expected.json"
]


@pytest.fixture
def windows(laptop, wine):
    """Runs warptrace.exe."""
    laptop.program = [WINE, WARPTRACE_EXE]
    laptop.environment |= wine.environment
    return laptop


def exe(steps):
    return [f"Z:{APP_EXE}", *steps.split()]


@pytest.mark.parametrize("files", [OWN_FILES, SHARED_FILES], ids=["own", "shared"])
def test_reports_are_those_of_the_linux_program(windows, files):
    if not files:
        pytest.skip("WARPTRACE_CASES is not there")

    def report(program, path):
        command = [*program, "report", "--json", path.name]
        result = subprocess.run(command, cwd=path.parent, env=windows.environment, **quietly)
        return result.returncode, result.stdout

    quietly = {"stdout": subprocess.PIPE, "timeout": 300}
    for path in files:
        assert report(windows.program, path) == report([WARPTRACE], path), path.name


def test_text_and_exports_are_the_same_too_under_any_name(windows):
    name = "héllo 日本 🙂.wtr"
    shutil.copy(EXAMPLE, windows.folder / name)
    for arguments in [["report", name], ["export", name, "-o", "-", "--format", "csv"]]:
        native = subprocess.check_output([WARPTRACE, *arguments], cwd=windows.folder, text=True)
        assert windows.run(*arguments).stdout == native
    for _ in range(2):
        assert windows.run("export", name, "-o", "ü 日.sqlite").returncode == 0
    kernels = sqlite3.connect(windows.folder / "ü 日.sqlite").execute(
        "select count(*) from kernels"
    )
    assert kernels.fetchone()[0] == windows.report(name)["devices"][0]["kernels"]


def test_view(windows):
    process = windows.start("view", "--no-open", f"Z:{EXAMPLE}")
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    assert "<script" in opener.open(process.stdout.readline().strip()).read().decode()


@pytest.mark.parametrize("end", ["exit:7", "_exit:7", "ExitProcess:7", "TerminateProcess:7"])
def test_the_last_records_are_flushed_however_the_program_leaves(windows, wine, end):
    run = windows.record(*exe(f"{WORK} {end}"))
    assert (run.status, run.kernel_counts, run.warnings) == (7, {"spin": 3}, {}), run.stderr
    assert "cupti64_2025.3.1.dll" in json.dumps(run.report)
    assert (wine.profile / "Temp").is_dir()
    assert list((wine.profile / "Temp").glob("warptrace-*")) == []


def test_no_background_thread_is_lost_among_short_lived_ones(windows):
    run = windows.record(*exe("short-threads:2000 say:done"))
    assert (run.status, run.stdout) == (0, "done\n"), run.stderr


def test_a_child_that_outlives_the_program_is_waited_for(windows):
    run = windows.record(*exe("start-child:sleep=700ms:init:launch=late=1=1ms:sync"))
    assert (run.status, run.kernel_counts, run.warnings) == (0, {"late": 1}, {}), run.stderr


def test_a_batch_file_gets_no_text_that_its_shell_would_act_on(windows):
    (windows.folder / "run.bat").write_text("@echo got %1\r\n")
    assert windows.record("run", "plain").stdout.strip() == "got plain"
    result = windows.run("record", "--", "run", "a&echo injected")
    assert (result.returncode, result.stdout, "batch file" in result.stderr) == (125, "", True)


def test_monitor_and_selftest(windows):
    watched = windows.run("monitor", "--interval", "20ms", "-o", "run.wtr", "--", *exe("sleep:1s"))
    assert watched.returncode == 0, watched.stderr
    assert windows.report("run.wtr")["telemetry"][0]["util_pct"]["max"] == 75
    assert windows.run("selftest").stdout.count("  ok  ") == 2


def test_windows_is_the_host_of_a_linux_target(windows, box, wsl):
    """Wine has no ssh.exe, so the stand-in for wsl.exe carries the real ssh's stdin and stdout."""
    windows.environment["STANDIN_WSL"] = str(wsl.port)
    script = windows.folder / "work.sh"
    write_script(script, 'cat; exec "$@"')
    options = ["--host", "box", "--ssh", f"'Z:{wsl.program}' -e {box.sshd.ssh}"]
    options += ["--upload", "work.sh"]
    run = windows.record("work.sh", *app(f"{WORK} exit:7"), options=options, input="typed")
    assert (run.status, run.stdout, run.kernel_counts) == (7, "typed", {"spin": 3}), run.stderr
    assert box.sshd.logins() == 1


def test_wsl_of_this_very_machine(windows, wsl):
    windows.environment["STANDIN_WSL"] = str(wsl.port)
    run = windows.record(*app(WORK), options=["--wsl"])
    assert (run.status, run.kernel_counts) == (0, {"spin": 3}), run.stderr


def test_a_crash_on_windows_is_no_success_on_linux(laptop, cmd_box):
    for code, status in [("0xC0000005", 139), ("256", 1)]:
        run = laptop.record(*exe(f"ExitProcess:{code}"), options=cmd_box.options())
        assert (run.status, f"status {int(code, 0)}" in run.stderr) == (status, True), run.stderr


@pytest.mark.parametrize(("delay", "survives"), [("0ms", True), ("1500ms", False)])
def test_a_ctrl_c_that_comes_just_after_a_child_ended_was_the_childs(
    laptop, cmd_box, delay, survives
):
    steps = f"foreground-child sleep:{delay} press-ctrl-c sleep:2s exit:7"
    run = laptop.record(*exe(steps), options=cmd_box.options())
    assert (run.status == 7) == survives, run.stderr


def test_windows_is_compared_with_its_wsl(laptop, wsl_box):
    options = wsl_box.sshd.options()
    assert laptop.run("selftest", *options, "-o", "a.wtr").returncode == 0
    assert laptop.run("selftest", *options, "--wsl=Ubuntu", "-o", "b.wtr").returncode == 0
    systems = [
        re.search(r"Windows 10|Linux \d", laptop.run("report", "--json", name).stdout)
        for name in ["a.wtr", "b.wtr"]
    ]
    assert [system[0][:5] for system in systems] == ["Windo", "Linux"]
    assert "span_ns" in json.loads(laptop.run("diff", "--json", "a.wtr", "b.wtr").stdout)
    result = laptop.run("selftest", *options, "--wsl=Arch")
    assert (result.returncode, "no distribution with the supplied" in result.stderr) == (125, True)


def test_without_wsl(laptop, cmd_box):
    result = laptop.run("selftest", *cmd_box.options(), "--wsl")
    assert result.returncode == 125
    assert all(words in result.stderr for words in ["box has no WSL", "wsl --install"])


def test_a_profile_that_cannot_be_written(laptop, cmd_box):
    cache = cmd_box.sshd.home / "AppData" / "Local" / "warptrace"
    shutil.rmtree(cache, ignore_errors=True)
    cache.write_text("in the way")
    result = laptop.run("selftest", *cmd_box.options())
    cache.unlink()
    assert (result.returncode, "cannot put the agent on box" in result.stderr) == (125, True)
