"""What must work on every kind of target: Linux, Windows behind either shell, and WSL."""

import csv
import os
import random
import signal
import subprocess
import uuid

import pytest

from support.places import WARPTRACE
from support.targets import eventually, processes_with

AWKWARD = ["", "a b", 'say "hi"', "it's", "$HOME", "%OS%", "a&b|c>d", "`id`;", "back\\", 'x\\"y']
AWKWARD += ["*", "~", "^!", "line\nbreak", "üñí 日本語 🙂", "--", "-h"]


def test_a_program_is_recorded_with_its_arguments_folder_environment_and_status(laptop, target):
    folder = laptop.folder / "with space é"
    folder.mkdir()
    value = 'a=b "c" %PATH% $x ü'
    steps = "say-variable:WORD say-folder init push:step launch:spin:1:1ms:5 pop sync exit:7 echo"
    options = [*target.options(), "--cwd", target.path(folder), "--env", f"WORD={value}"]
    run = laptop.record(*target.app(steps), *AWKWARD, options=options)
    assert run.status == 7, run.stderr
    echoed = "".join(f"[{word}]\n" for word in AWKWARD)
    assert run.stdout == f"{echoed}{value}\n{target.path(folder)}\n"
    assert (run.kernel_counts, run.warnings, run.report["complete"]) == ({"spin": 5}, {}, True)
    assert run.rows("ranges")["step"]["kernels"] == 5
    assert "GPU 0  Stand-in GPU" in run.stderr


def test_any_bytes_pass_through_and_a_known_target_takes_one_login(laptop, target):
    data = random.Random(1).randbytes(6 << 20)
    command = [WARPTRACE, "record", "-q", *target.options(), "--", *target.app("cat")]
    for _ in range(2):
        logins = target.sshd.logins()
        result = subprocess.run(
            command, input=data, cwd=laptop.folder, env=laptop.environment, capture_output=True
        )
        assert (result.returncode, result.stdout == data) == (0, True), result.stderr
    assert target.sshd.logins() == logins + 1


def test_ctrl_c_reaches_the_program_and_the_trace_grows_meanwhile(laptop, target):
    steps = "on-interrupt init launch:spin:1:1ms:3 sync sleep:100s"
    process = laptop.start_recording(*target.app(steps), options=target.options())
    laptop.wait_until(lambda run: run.kernel_counts == {"spin": 3})
    os.killpg(process.pid, signal.SIGINT)
    run = laptop.finish(process)
    assert (run.status, run.report["complete"]) == (42, True), run.stderr


def test_a_dropped_connection_keeps_what_came_and_ends_the_program(laptop, target, network):
    relay, options = network(target)
    mark = f"say:{uuid.uuid4()}"
    steps = f"{mark} init launch:spin:1:1ms:3 sync sleep:100s"
    process = laptop.start_recording(*target.app(steps), options=options)
    laptop.wait_until(lambda run: run.kernel_counts == {"spin": 3})
    assert processes_with(f"standin-app{'.exe' * target.is_windows} {mark}")
    assert target.agents()
    relay.cut()
    run = laptop.finish(process)
    assert (run.status, run.kernel_counts, run.report["complete"]) == (255, {"spin": 3}, False)
    assert set(run.warnings) == {"cut", "connection-lost"}
    assert "killed" not in run.warnings["cut"]
    assert "the connection to box" in run.stderr
    assert eventually(lambda: not processes_with(mark)), processes_with(mark)
    assert eventually(lambda: not target.agents()), target.agents()


@pytest.mark.parametrize("command", ["record", "monitor"])
def test_a_program_that_was_not_uploaded(laptop, target, command):
    result = laptop.run(command, *target.options(), "--", "./app")
    assert (result.returncode, "add --upload" in result.stderr) == (125, True), result


def test_an_uploaded_program_runs_beside_its_files(laptop, target):
    (laptop.folder / "bin").mkdir()
    program = laptop.folder / "bin" / target.program.name
    program.write_bytes(target.program.read_bytes())
    program.chmod(0o755)
    data = laptop.folder / "data é" / "deep" / "input"
    data.parent.mkdir(parents=True)
    options = [*target.options(), "--upload", f"bin/{program.name}", "--upload", "data é"]
    steps = ["say-file:data é/deep/input", "init", "launch:spin:1:1ms", "sync"]
    for content in ["first", "other"]:
        data.write_text(content)
        run = laptop.record(f"bin/{program.name}", *steps, options=options)
        assert (run.stdout, run.kernel_counts) == (f"{content}\n", {"spin": 1}), run.stderr


def test_a_missing_program_is_named_with_its_machine_and_leaves_no_file(laptop, target):
    result = laptop.run("record", "-o", "run.wtr", *target.options(), "--", "no-such-app")
    assert result.returncode == 125
    assert "on box" in result.stderr
    assert "cannot run no-such-app: no such program" in result.stderr
    assert not (laptop.folder / "run.wtr").exists()


def test_monitor(laptop, target):
    process = laptop.start("monitor", "--interval", "20ms", *target.options())
    row = next(csv.DictReader(process.stdout))
    assert (row["util_pct"], row["power_w"], row["host"][:3]) == ("75", "200.5", "box")
    process.send_signal(signal.SIGINT)
    assert "utilisation" in process.communicate(timeout=60)[1]
    assert process.returncode == 0


def test_doctor(laptop, target):
    result = laptop.run("doctor", "--json", "--save", "facts.json", *target.options())
    assert (result.returncode, "Stand-in" in result.stdout) == (0, True), result
    facts = (laptop.folder / "facts.json").read_text()
    assert ("nvcuda.dll" in facts, "libcuda.so" in facts) == (
        target.is_windows,
        not target.is_windows,
    )


def test_selftest(laptop, target):
    result = laptop.run("selftest", "-o", "run.wtr", *target.options())
    assert (result.returncode, result.stdout.count("  ok  ")) == (0, 2), result.stderr
    assert laptop.report("run.wtr")["devices"][0]["max_concurrent_kernels"] == 3
