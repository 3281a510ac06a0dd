"""env on toolkits in a home folder, of versions too old to meet real ones on this machine."""

import json
import subprocess
import sys

import pytest

from support.machines import Machine, judge
from support.places import WARPTRACE
from support.runner import Runner

SHOW = [sys.executable, "-c", "import json, os; print(json.dumps(dict(os.environ)))"]


@pytest.fixture
def machine(warptrace: Runner) -> Machine:
    """Its root is the user's home folder, so its toolkits are this machine's."""
    machine = Machine(warptrace)
    for version in ["10.1", "11.1"]:
        machine.library(machine.toolkit(version, f"/cuda-{version}") + "/lib64/stubs/libcuda.so")
    machine.link("/cuda", "cuda-10.1")
    home = machine.root
    warptrace.environment |= {
        "HOME": str(home),
        "PATH": f"/usr/bin:{home}/cuda/bin/:/usr/local/cuda-9.0/bin:/bin",
        "LD_LIBRARY_PATH": f"{home}/cuda-10.1/lib64:/opt/mine:{home}/cuda-11.1/lib64/stubs",
    }
    return machine


def switch(machine: Machine, *arguments: object) -> dict[str, str]:
    result = machine.warptrace.run("env", *arguments, "--", *SHOW)
    assert result.returncode == 0, result.stderr
    machine.warptrace.environment = json.loads(result.stdout)
    names = ["PATH", "LD_LIBRARY_PATH", "CUDA_HOME"]
    return {
        name: machine.warptrace.environment[name].replace(str(machine.root), "~") for name in names
    }


def test_lists_the_toolkits_and_marks_the_active_one(machine: Machine) -> None:
    lines = [line.split() for line in machine.warptrace.run("env").stdout.splitlines()]
    assert ["11.1.0", f"{machine.root}/cuda-11.1"] in lines
    assert ["*", "10.1.89", f"{machine.root}/cuda-10.1"] in lines


def test_replaces_the_other_toolkits_and_is_the_same_twice(machine: Machine) -> None:
    expected = {
        "PATH": "~/cuda-11.1/bin:/usr/bin:/bin",
        "LD_LIBRARY_PATH": "~/cuda-11.1/lib64:~/cuda-11.1/extras/CUPTI/lib64:/opt/mine",
        "CUDA_HOME": "~/cuda-11.1",
    }
    assert switch(machine, "11.1") == expected
    assert switch(machine, "11.1") == expected
    assert "11.1" not in str(switch(machine, machine.root / "cuda"))
    assert switch(machine, "11.1") == expected


def test_for_a_framework_cures_what_doctor_found(machine: Machine) -> None:
    machine.tensorflow("2.1.0", "is_cuda_build = True\n")
    machine.cudnn("7.6.5", "/cudnn")
    machine.warptrace.environment["CUDNN_PATH"] = str(machine.path("/cudnn"))
    python = ["--python", machine.path(machine.prefix)]
    doctor = ["doctor", *python, "--gpu", "T4", "--driver", "550"]
    switch(machine, "11.1")
    assert (
        "env --for tensorflow"
        in judge(machine.warptrace, *doctor).problem("wrong-cuda-for-framework")["fix"]
    )
    first = switch(machine, "--for", "tensorflow", *python)
    assert judge(machine.warptrace, *doctor).area("TensorFlow")["verdict"] == "ok"
    assert switch(machine, "--for", "tensorflow", *python) == first


def test_a_frameworks_wheels_go_before_the_toolkit(machine: Machine) -> None:
    machine.torch("1.9.1+cu111", "11.1")
    path = switch(machine, "--for", "torch", "--python", machine.path(machine.prefix))[
        "LD_LIBRARY_PATH"
    ]
    assert path.startswith(f"~{machine.site}/nvidia/cuda_runtime/lib:~/cuda-11.1/lib64:")
    assert "nvidia" not in switch(machine, "10.1")["LD_LIBRARY_PATH"]


def test_the_fix_for_another_python_works_when_pasted(machine: Machine) -> None:
    machine.tensorflow("2.1.0", "is_cuda_build = True\n")
    machine.cudnn("7.6.5", "/cuda-10.1")
    switch(machine, "11.1")
    python = machine.path(machine.prefix).rename(machine.root / "it's $mine")
    doctor = ["doctor", "--python", python, "--gpu", "T4", "--driver", "550"]
    (command,) = judge(machine.warptrace, *doctor).problem("wrong-cuda-for-framework")["commands"]
    script = f'warptrace() {{ "$0" "$@"; }}; {command}; echo "$CUDA_HOME"'
    output = subprocess.check_output(
        ["/bin/bash", "-c", script, WARPTRACE], env=machine.warptrace.environment, text=True
    )
    assert output == f"{machine.root}/cuda-10.1\n"


@pytest.mark.parametrize("prefix", ["", "/.local", "/opt/env"])
def test_keeps_other_programs_that_share_a_toolkits_prefix(machine: Machine, prefix: str) -> None:
    machine.write(f"{prefix}/bin/nvcc")
    mine = f"{machine.root}{prefix}/bin:{machine.root}{prefix}/tools/bin"
    machine.warptrace.environment["PATH"] = mine
    assert switch(machine, "11.1")["PATH"] == f"~/cuda-11.1/bin:~{prefix}/bin:~{prefix}/tools/bin"


def test_exits_as_the_program_did(machine: Machine) -> None:
    assert machine.warptrace.run("env", "11.1", "--", "sh", "-c", "exit 7").returncode == 7
    assert machine.warptrace.run("env", "11.1", "--", "no-such-program").returncode == 125


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("9.1", "CUDA 9.1 is not installed; there is"),
        ("--for tensorflow==1.12", "TensorFlow 1.12 needs CUDA 9.0"),
        ("--for jaxx", "nearest first: jax"),
        ("newest", "is not a version"),
        ("./nowhere", "there is no toolkit in"),
        ("11.1 nvcc", "takes one toolkit"),
    ],
)
def test_prints_nothing_to_evaluate_when_it_fails(
    machine: Machine, arguments: str, words: str
) -> None:
    result = machine.warptrace.run("env", *arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
