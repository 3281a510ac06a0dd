"""doctor on a machine where CUDA works."""

import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.cuda_programs import PROGRAMS
from support.machines import judge
from support.runner import Runner

TITLES = {"torch": "PyTorch", "jax": "JAX", "cupy": "CuPy"}
# Not their plug-ins, such as cuDNN's engines, nor NVML, which is no CUDA library.
CUDA_LIBRARY = re.compile(
    r"lib(cuda|cudart|cublas|cublasLt|cudnn|cufft|cufile|curand|cusolver|cusparse|cusparseLt"
    r"|cupti|nccl|nvJitLink|nvrtc|nvshmem_host)\.so"
)


def whole_story(warptrace: Runner) -> str:
    return str(warptrace.run("doctor", "-v", "--python", sys.executable).stdout)


def test_finds_no_error(warptrace: Runner) -> None:
    story = whole_story(warptrace)
    print(story)
    diagnosis = judge(warptrace, "doctor", "--python", sys.executable, "--save", "facts.json")
    assert diagnosis.verdict == "ok", story
    assert diagnosis.area("Recording")["verdict"] == "ok", story
    assert judge(warptrace, "doctor", "--load", "facts.json").verdict == "ok"


@pytest.mark.parametrize("with_toolkit_first", [False, True])
@pytest.mark.parametrize("package", TITLES)
def test_predicts_the_libraries_that_are_mapped(
    warptrace: Runner, package: str, with_toolkit_first: bool
) -> None:
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    if with_toolkit_first:
        put_first(warptrace, toolkit_libraries())
    run = subprocess.run(
        [sys.executable, PROGRAMS / "mapped_libraries.py", package],
        env=warptrace.environment,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stderr + whole_story(warptrace)
    mapped = {path for path in run.stdout.splitlines() if CUDA_LIBRARY.match(Path(path).name)}
    area = judge(warptrace, "doctor", "--python", sys.executable).area(TITLES[package])
    predicted = {
        row["path"] or row["name"] for row in area["libraries"] if CUDA_LIBRARY.match(row["name"])
    }
    assert predicted == mapped, (
        f"only predicted: {sorted(predicted - mapped)}\nonly mapped: {sorted(mapped - predicted)}\n"
        + whole_story(warptrace)
    )


def test_reads_pytorchs_own_list_of_architectures(warptrace: Runner) -> None:
    if importlib.util.find_spec("torch") is None:
        pytest.skip("torch is not installed")
    ask = "import torch; print(*torch.cuda.get_arch_list())"
    expected = subprocess.check_output([sys.executable, "-c", ask], text=True).split()
    judge(warptrace, "doctor", "--python", sys.executable, "--save", "facts.json")
    frameworks = json.loads((warptrace.folder / "facts.json").read_text())["python"]["frameworks"]
    assert frameworks[0].get("architectures") == expected, frameworks[0]


def toolkit_libraries() -> Path:
    return Path(shutil.which("nvcc") or pytest.skip("there is no nvcc")).parents[1] / "lib64"


def put_first(warptrace: Runner, folder: Path) -> None:
    rest = os.environ.get("LD_LIBRARY_PATH")
    warptrace.environment["LD_LIBRARY_PATH"] = f"{folder}:{rest}" if rest else str(folder)


def test_names_the_stubs_folder(warptrace: Runner) -> None:
    stubs = toolkit_libraries() / "stubs"
    put_first(warptrace, stubs)
    problem = judge(warptrace, "doctor", "--python", sys.executable).problem("stub-libcuda")
    assert f"the entry {stubs} of LD_LIBRARY_PATH" in problem["message"], problem


def test_selftest_explains_a_stub_under_the_drivers_name(warptrace: Runner) -> None:
    folder = warptrace.folder / "links"
    folder.mkdir()
    (folder / "libcuda.so.1").symlink_to(toolkit_libraries() / "stubs" / "libcuda.so")
    put_first(warptrace, folder)
    result = warptrace.run("selftest")
    assert result.returncode == 1, result
    assert "[stub-libcuda]" in result.stderr and str(folder) in result.stderr, result.stderr
