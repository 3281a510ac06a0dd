"""--host with a Linux target: shells, signals, terminals, uploads and slow links."""

import os
import pty
import select
import shutil
import signal
import subprocess
import termios
import urllib.request
from pathlib import Path

import pytest

from support.rights import closed_folder
from support.sshd import write_script
from support.standins import STANDIN, app, library_path
from support.targets import eventually, processes_with

WORK = "init launch:spin:1:1ms:3 sync"


def state_of(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]


@pytest.mark.parametrize(
    "shell", ["bash", "zsh", "fish", "tcsh", pytest.param("pwsh", marks=pytest.mark.full)]
)
def test_any_login_shell_with_a_banner_and_a_chatty_profile(laptop, new_box, shell):
    banner = laptop.folder / "banner"
    banner.write_text("Authorised users only\n")
    chatter = "printf 'Welcome\\n\\377no line end'; echo tip >&2; (sleep 0.5; echo late) &"
    login = write_script(laptop.folder / "login", f'{chatter}\nexec {shutil.which(shell)} "$@"')
    box = new_box(shell=login, settings=f"Banner {banner}")
    run = laptop.record(*app(f"{WORK} sleep:600ms say:mine"), options=[*box.options(), "-q"])
    assert (run.status, run.stdout, run.kernel_counts) == (0, "mine\n", {"spin": 3}), run.stderr


def test_the_cache_is_private_and_repairs_itself(laptop, box):
    laptop.record(*app(WORK), options=box.options())
    cache = box.sshd.home / ".cache" / "warptrace"
    assert cache.stat().st_mode & 0o777 == 0o700
    parts = list(cache.glob("*/*warptrace-[ac]*"))
    assert len(parts) == 2
    for part in parts:
        os.truncate(part, 1000)
    for name, marked in [("old-copy", True), ("someone-elses", False)]:
        (cache / name).mkdir()
        if marked:
            (cache / name / ".warptrace-used").touch()
            os.utime(cache / name / ".warptrace-used", (0, 0))
    assert laptop.record(*app(WORK), options=box.options()).kernel_counts == {"spin": 3}
    assert [(cache / name).exists() for name in ["old-copy", "someone-elses"]] == [False, True]


def test_an_agent_that_another_run_has_replaced_still_finds_its_cache(laptop, box):
    laptop.record("true", options=box.options())
    (agent,) = box.sshd.home.glob(".cache/warptrace/*/warptrace-agent")
    script = f"cp {agent} new; exec 3<{agent}; mv new {agent}; exec /proc/self/fd/3 serve"
    pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
    with subprocess.Popen(["sh", "-c", script], cwd=laptop.folder, **pipes) as server:
        hello = b""
        while bytes(range(256)) not in hello:
            hello += server.stdout.read(1) or pytest.fail("it has ended")
    assert (bytes(agent) in hello, b"deleted" in hello) == (True, False)


def test_runs_that_start_at_once_share_an_empty_cache(laptop, box):
    command = ["record", "-q", *box.options(), "--", *app(WORK)]
    runs = [laptop.start(*command) for _ in range(6)]
    ends = [(run.communicate(timeout=180)[1], run.returncode) for run in runs]
    assert [status for _, status in ends] == [0] * 6, ends


def test_only_what_has_changed_is_uploaded(laptop, box, network):
    relay, options = network(box)
    (laptop.folder / "big").write_bytes(os.urandom(4 << 20))
    (laptop.folder / "loop").symlink_to(".")
    write_script(laptop.folder / "run.sh", "wc -c <big; echo x >>log; wc -l <log")
    outputs = []
    for _ in range(2):
        relay.sent = 0
        command = ["record", "-o", "/dev/null", *options, "--upload", ".", "--", "./run.sh"]
        outputs.append(laptop.run(*command).stdout.split())
    assert outputs == [[str(4 << 20), "1"], [str(4 << 20), "2"]]
    assert relay.sent < 100_000


def test_uploads_are_found_from_another_folder_which_stays_untouched(laptop, box):
    script = laptop.folder / "script.sh"
    script.write_text("pwd\n")
    elsewhere = box.sshd.home / "elsewhere"
    elsewhere.mkdir()
    options = [*box.options(), "--upload", "script.sh", "--cwd", "~/elsewhere"]
    assert laptop.record("sh", "script.sh", options=options).stdout == f"{elsewhere}\n"
    assert not list(elsewhere.iterdir())


def test_a_profile_that_changes_folder_does_not_move_home(laptop, new_box):
    box = new_box(shell=write_script(laptop.folder / "login", 'cd /usr; exec sh "$@"'))
    (box.sshd.home / "share").mkdir()
    run = laptop.record("sh", "-c", "pwd -P", options=[*box.options(), "--cwd", "~/share"])
    assert run.stdout == f"{box.sshd.home}/share\n"


@pytest.mark.parametrize("mode", [0o000, 0o444])
def test_an_unreadable_folder_does_not_upload_as_empty(laptop, box, mode):
    with closed_folder(laptop.folder / "data" / "private", mode) as drop_rights:
        command = ["record", *box.options(), "--upload", "data", "true"]
        result = laptop.run(*command, preexec_fn=drop_rights)
    assert (result.returncode, "data/private: Permission denied" in result.stderr) == (125, True)


def test_cuda_is_on_the_programs_path(laptop, new_box):
    (laptop.folder / "toolkit" / "bin").mkdir(parents=True)
    write_script(laptop.folder / "toolkit" / "bin" / "cuda-tool", "echo found")
    box = new_box({"CUDA_HOME": laptop.folder / "toolkit"})
    assert laptop.record("cuda-tool", options=box.options()).stdout == "found\n"


@pytest.mark.parametrize(("ours", "is_lent"), [("cupti12", True), ("cupti13", False)])
def test_a_target_without_cupti_gets_ours_if_it_fits(laptop, new_box, ours, is_lent):
    box = new_box({"LD_LIBRARY_PATH": library_path("driver"), "STANDIN_DRIVER": 12020})
    laptop.environment["LD_LIBRARY_PATH"] = str(STANDIN / ours)
    run = laptop.record(*app(WORK), options=box.options())
    assert bool(list(box.sshd.home.rglob("libcupti*"))) == is_lent
    assert (run.kernel_counts == {"spin": 3}, "no-cupti" in run.warnings) == (is_lent, not is_lent)


def test_a_cupti_that_crashes_without_a_driver_is_never_loaded_here(laptop, new_box):
    box = new_box({"LD_LIBRARY_PATH": library_path("driver"), "STANDIN_DRIVER": 12020})
    laptop.environment |= {"LD_LIBRARY_PATH": str(STANDIN / "cupti12"), "STANDIN_CUPTI": "crashes"}
    run = laptop.record(*app(WORK), options=box.options())
    assert (run.status, run.kernel_counts) == (0, {"spin": 3})


def test_output_that_cannot_be_written_here_is_reported(laptop, box):
    with open("/dev/full", "w") as full:
        result = laptop.run("record", "-q", *box.options(), "--", "echo", "hi", stdout=full)
    assert "the program's output: No space left" in result.stderr


def test_stdout_and_stderr_keep_apart_or_keep_their_order(laptop, box):
    script = ["sh", "-c", "for i in $(seq 200); do echo o$i; echo e$i >&2; done"]
    command = ["record", "-o", "/dev/null", *box.options(), "--", *script]
    apart = laptop.run(*command)
    assert apart.stdout.split() == [f"o{i}" for i in range(1, 201)]
    assert apart.stderr.split() == [f"e{i}" for i in range(1, 201)]
    together = laptop.run(*command, stderr=subprocess.STDOUT).stdout.split()
    assert together == [f"{kind}{i}" for i in range(1, 201) for kind in "oe"]


def test_a_reader_that_leaves_ends_the_program_as_it_would_here(laptop, box):
    process = laptop.start_recording("yes", options=box.options())
    assert process.stdout.readline() == "y\n"
    process.stdout.close()
    assert process.wait(timeout=60) == 128 + signal.SIGPIPE


def test_a_signal_to_us_alone_reaches_the_program_alone_and_once(laptop, box):
    script = "trap 'echo caught' USR1; (sleep 1; echo child) & echo ready; wait; wait"
    process = laptop.start_recording("sh", "-c", script, options=box.options())
    assert process.stdout.readline() == "ready\n"
    process.send_signal(signal.SIGUSR1)
    assert sorted(laptop.finish(process).stdout.split()) == ["caught", "child"]


def test_ctrl_c_through_a_shared_connection(laptop, box):
    sharing = ["-o", "ControlMaster=auto", "-o", "ControlPersist=60", "-o", "ControlPath=shared"]
    try:
        laptop.record("true", options=box.options(*sharing))
        steps = "on-interrupt say:ready sleep:100s"
        process = laptop.start_recording(*app(steps), options=box.options(*sharing))
        assert process.stdout.readline() == "ready\n"
        os.killpg(process.pid, signal.SIGINT)
        assert (laptop.finish(process).status, box.sshd.logins()) == (42, 1)
    finally:
        subprocess.run([box.sshd.ssh, *sharing, "-O", "exit", "box"], cwd=laptop.folder)


def test_ctrl_z_stops_the_program_and_fg_continues_it(laptop, box):
    process = laptop.start_recording("sh", "-c", "echo $$; read x; echo $x", options=box.options())
    pid = int(process.stdout.readline())
    os.killpg(process.pid, signal.SIGTSTP)
    assert eventually(lambda: (state_of(pid), state_of(process.pid)) == ("T", "T"))
    os.killpg(process.pid, signal.SIGCONT)
    assert laptop.finish(process, "on\n").stdout == "on\n"


def test_on_a_terminal_the_program_has_one(laptop, box):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (33, 111))
    before = termios.tcgetattr(theirs)
    script = "stty size; stty -echo; echo password:; read x; echo got $x; exec sleep 100"
    process = laptop.start_recording(
        *["sh", "-c", script],
        options=[*box.options(), "-q"],
        preexec_fn=lambda: os.close(os.open(os.ttyname(theirs), os.O_RDWR)),
        **dict.fromkeys(["stdin", "stdout", "stderr"], theirs),
    )
    screen = b""
    for awaited, keys in [(b"password:\r\n", b"secreX\x7ft\r"), (b"got secret\r\n", b"\x03")]:
        while awaited not in screen:
            assert select.select([ours], [], [], 60)[0], screen
            screen += os.read(ours, 1000)
        assert eventually(lambda: not termios.tcgetattr(theirs)[3] & termios.ECHO)
        os.write(ours, keys)
    assert screen == b"33 111\r\npassword:\r\ngot secret\r\n"
    assert process.wait(timeout=60) == -signal.SIGINT
    assert termios.tcgetattr(theirs) == before


def test_a_stalled_link_does_not_stall_the_program(laptop, box, network):
    relay, options = network(box)
    go, done = laptop.folder / "go", laptop.folder / "done"
    os.mkfifo(go)
    script = f'echo ready; cat {go}; head -c 20000000 /dev/zero; "$@"; touch {done}'
    work = app("init launch:spin:1:1us:100000 sync")
    process = laptop.start_recording("sh", "-c", script, "sh", *work, options=options)
    assert process.stdout.readline() == "ready\n"
    relay.flowing.clear()
    go.write_text("")
    assert eventually(done.exists)
    relay.flowing.set()
    run = laptop.finish(process)
    assert (len(run.stdout), run.kernel_counts) == (20_000_000, {"spin": 100_000})
    assert (run.status, run.report["complete"]) == (0, True)


def test_both_ends_give_up_on_a_silent_link_even_if_the_program_resists(laptop, box, network):
    relay, options = network(box)
    laptop.environment["WARPTRACE_LINK_TIMEOUT"] = "3s"
    mark = str(laptop.folder)
    script = "trap '' HUP INT TERM; echo ready; sleep 100; :"
    process = laptop.start_recording("sh", "-c", script, mark, options=options)
    assert process.stdout.readline() == "ready\n"
    laptop.wait_until(lambda run: True)
    relay.flowing.clear()
    run = laptop.finish(process)
    assert (run.status, "nothing has come for 3" in run.warnings["connection-lost"]) == (255, True)
    assert eventually(lambda: not processes_with(mark)), processes_with(mark)
    assert not list((box.sshd.folder / "tmp").glob("*/*.chunks"))


def test_killing_us_ends_the_program(laptop, box):
    process = laptop.start_recording("sh", "-c", "echo $$; exec sleep 100", options=box.options())
    pid = int(process.stdout.readline())
    process.kill()
    assert eventually(lambda: not Path(f"/proc/{pid}").exists() or state_of(pid) == "Z")


def test_a_full_local_disk_stops_the_recording_and_not_the_program(laptop, box):
    steps = f"{WORK} sleep:300ms say:done exit:3"
    result = laptop.run("record", "-o", "/dev/full", *box.options(), "--", *app(steps))
    assert (result.returncode, result.stdout) == (3, "done\n")
    assert result.stderr.count("Recording stops here") == 1


def test_monitor_watches_several_machines_and_outlives_one(laptop, new_box, network):
    box = new_box({"STANDIN_GPUS": "90,90"})
    relay, _ = network(box)
    config = box.sshd.folder / "ssh_config"
    config.write_text(f"Host far\nPort {relay.port}\nHost *\n{config.read_text()}")
    options = [*box.options(host="near"), "--host", "far", "--interval", "20ms"]
    process = laptop.start("monitor", *options, "-o", "run.wtr", "--prometheus", "0")
    url = process.stderr.readline().split()[-1]
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def up():
        lines = opener.open(url).read().decode().splitlines()
        return [(x.split('"')[1], x[-1]) for x in lines if x.startswith("warptrace_gpu_up")]

    assert eventually(lambda: up() == 2 * [("far", "1")] + 2 * [("near", "1")]), up()
    relay.cut()
    assert eventually(lambda: up() == 2 * [("far", "0")] + 2 * [("near", "1")]), up()
    process.send_signal(signal.SIGINT)
    stderr = process.communicate(timeout=60)[1]
    assert "connection to far was lost" in stderr
    assert "GPU 1 on near" in stderr
    gpus = laptop.report("run.wtr")["telemetry"]
    found = [(gpu["host"], gpu["gpu"], gpu["lost_samples"]) for gpu in gpus]
    assert found == [("far", 0, 1), ("far", 1, 1), ("near", 0, 0), ("near", 1, 0)]


def test_monitor_runs_a_program_there(laptop, box):
    program = ["sh", "-c", "pwd; sleep 0.3; exit 5"]
    result = laptop.run("monitor", "--interval", "20ms", *box.options(), "--", *program)
    assert (result.returncode, result.stdout) == (5, f"{box.sshd.home}\n")
    assert "utilisation" in result.stderr
