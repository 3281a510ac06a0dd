"""Set-ups from public reports. Each is built, diagnosed, fixed as doctor says, and diagnosed again.

Commands that change variables are really run. For those that install, the test reads the versions
out of the command and puts such files into the tree.
"""

import json
import re
from collections.abc import Callable
from typing import Any

import pytest

from support.machines import SYSTEM_LIBRARIES, Machine
from support.places import CASES
from support.runner import Runner

# A story builds the machine and yields; then it gets doctor's problem, and repairs the machine.
STORIES: dict[str, tuple[str, str, Any]] = {}
LEVELS = {"ptx-too-new": "warning"}
NEW_CODE = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120"


def case(name: str, kind: str, system: str = "linux") -> Callable[[Any], Any]:
    def register(story: Any) -> Any:
        STORIES[name] = (kind, system, story)
        return story

    return register


def install_torch_as_told(machine: Machine, problem: dict[str, Any]) -> tuple[str, str]:
    (command,) = problem["commands"]
    found = re.search(
        r'--force-reinstall .*"torch==([\d.]+\d).* --index-url \S+/cu(\d+)(\d)$', command
    )
    assert found, command
    version, cuda = found[1], f"{found[2]}.{found[3]}"
    machine.torch(f"{version}+cu{found[2]}{found[3]}", cuda)
    return version, cuda


@case("torch-cu13-on-cuda12-driver", "driver-too-old")
def newest_wheel_on_older_driver(machine: Machine) -> Any:
    machine.driver("565.57.01")
    machine.torch("2.12.0", "13.0")
    problem = yield
    assert "580" in problem["fix"]
    assert install_torch_as_told(machine, problem) == ("2.12.0", "12.6")


@case("driver-upgraded-no-reboot", "driver-library-mismatch")
def no_reboot(machine: Machine) -> Any:
    machine.driver("535.54.03", module="530.30.02")
    problem = yield
    assert "530.30.02" in problem["message"] and "535.54.03" in problem["message"]
    assert problem["commands"] == ["sudo reboot"]
    machine.driver("535.54.03")


@case("jax-cudnn-minor-too-old", "cudnn-mismatch")
def old_cudnn_minor(machine: Machine) -> Any:
    toolkit = machine.toolkit("11.2")
    machine.cudnn("8.0.5", toolkit)
    machine.wheel("jaxlib", "0.1.65+cuda112")
    machine.library(f"{machine.site}/jaxlib/xla_extension.so")
    problem = yield
    assert "8.0.5" in problem["message"] and "cuDNN 8.1 or a later 8.x" in problem["fix"]
    machine.cudnn("8.1.0", toolkit)


@case("ort-needs-cudnn8", "cudnn-mismatch")
def onnxruntime_without_its_cudnn(machine: Machine) -> Any:
    machine.cudnn("7.6.5", machine.toolkit("10.1"))
    machine.gpu = "T4"
    machine.wheel("onnxruntime-gpu", "1.5.1")
    needs = ["libcudnn.so.8", "libcublas.so.10", "libcudart.so.10.2"]
    machine.library(f"{machine.site}/onnxruntime/capi/onnxruntime_pybind11_state.so", needs=needs)
    problem = yield
    assert "libcudnn.so.8" in problem["message"] and "cuDNN 8.0" in problem["fix"]
    assert "cuda-toolkit-10-2" in machine.diagnose().problem("wrong-cuda-for-framework")["fix"]
    machine.cudnn("8.0.3", machine.toolkit("10.2"))


@case("rtx5070ti-torch-cu121", "no-kernel-image")
def gpu_newer_than_the_wheel(machine: Machine) -> Any:
    machine.gpu = "GeForce RTX 5070 Ti"
    machine.torch("2.6.0.dev20241112+cu121", "12.1")
    assert install_torch_as_told(machine, (yield))[1] == "12.8"


@case("k40m-torch13", "no-kernel-image")
def gpu_older_than_the_package(machine: Machine) -> Any:
    machine.gpu = "Tesla K40m"
    machine.driver("440.33.01")
    machine.torch("1.3.1", "10.1")
    machine.conda("pytorch", "1.3.1", "py3.7_cuda10.1.243_cudnn7.6.3_0")
    problem = yield
    assert "TORCH_CUDA_ARCH_LIST=3.5" in problem["fix"]
    assert problem["commands"] == [
        "conda install -p /opt/env -c pytorch pytorch=1.3.0 cudatoolkit=10.1"
    ]
    machine.torch("1.3.0", "10.1")


@case("windows-pypi-torch-is-cpu", "cpu-only-wheel", "windows")
def cpu_wheel(machine: Machine) -> Any:
    machine.site = "C:/Users/user/AppData/Roaming/app/libs"
    machine.options = ["--python", machine.site]
    machine.torch("2.5.1", None)
    problem = yield
    assert "--target 'C:\\Users\\user\\AppData\\Roaming\\app\\libs'" in problem["fix"]
    assert install_torch_as_told(machine, problem) == ("2.5.1", "12.4")


def windows_build_info(cuda: str, cudnn: str) -> str:
    pairs = [("cuda_version", cuda), ("cudnn_version", cudnn), ("is_cuda_build", True)]
    return f"build_info = collections.OrderedDict({pairs})\n"


@case("tf212-native-windows", "tf-native-windows", "windows")
def tensorflow_after_it_left_windows(machine: Machine) -> Any:
    machine.gpu = "GeForce GTX 1050 Ti"
    machine.cudnn("8.6.0", machine.toolkit("11.8"))
    machine.tensorflow("2.12.0", "build_info = {'is_cuda_build': False}\n")
    problem = yield
    assert "WSL2" in problem["fix"] and problem["commands"][-1].endswith('"tensorflow==2.10.*"')
    machine.tensorflow("2.10.1", windows_build_info("64_112", "64_8"))


@case("tf21-with-cuda102", "wrong-cuda-for-framework", "windows")
def toolkit_one_minor_off(machine: Machine) -> Any:
    machine.gpu = "GeForce GTX 1650"
    machine.cudnn("7.6.5", machine.toolkit("10.2"))
    info = "is_cuda_build = True\ncuda_version_number = '10.1'\ncudnn_version_number = '7'\n"
    machine.tensorflow("2.1.0", info)
    problem = yield
    assert "cudart64_101.dll" in problem["message"] and "Install CUDA 10.1" in problem["fix"]
    assert "warptrace env --for tensorflow" in problem["fix"]
    toolkit = machine.toolkit("10.1")
    machine.cudnn("7.6.5", toolkit)
    machine.variables["PATH"] += f";{toolkit}/extras/CUPTI/libx64"


@case("stub-libcuda-on-path", "stub-libcuda")
def stubs_on_the_path(machine: Machine) -> Any:
    stubs = machine.toolkit("12.1", "/home/user/opt/cuda-12.1") + "/lib64/stubs"
    machine.library(f"{stubs}/libcuda.so", soname="libcuda.so.1")
    machine.variables["LD_LIBRARY_PATH"] = f"{stubs}:/opt/it's $mine"
    problem = yield
    assert f"the entry {stubs} of LD_LIBRARY_PATH" in problem["message"]
    machine.run_in_bash(*problem["commands"])
    assert machine.variables["LD_LIBRARY_PATH"] == "/opt/it's $mine"


@case("nvjitlink-shadowed-torch", "library-shadowed")
def toolkit_hides_a_wheel(machine: Machine) -> Any:
    toolkit = machine.toolkit("12.3")
    machine.library(f"{toolkit}/lib64/libnvJitLink.so.12", source="int __nvJitLinkComplete_12_3;")
    own = machine.library(
        f"{machine.site}/nvidia/nvjitlink/lib/libnvJitLink.so.12",
        source="int __nvJitLinkComplete_12_4;",
    )
    machine.library(
        f"{machine.site}/nvidia/cusparse/lib/libcusparse.so.12",
        needs=[own],
        runpath="$ORIGIN/../../nvjitlink/lib",
        source="extern int __nvJitLinkComplete_12_4; int *use = &__nvJitLinkComplete_12_4;",
    )
    machine.torch("2.5.1+cu124", "12.4")
    problem = yield
    assert f"the entry {toolkit}/lib64 of LD_LIBRARY_PATH" in problem["message"]
    assert "__nvJitLinkComplete_12_4" in problem["message"]
    machine.run_in_bash(*problem["commands"])


@case("linux-driver-inside-wsl", "linux-driver-in-wsl", "wsl")
def linux_driver_in_wsl(machine: Machine) -> Any:
    machine.library(f"{SYSTEM_LIBRARIES}/libcuda.so.1", "535.183.01")
    states = {"libnvidia-compute-535": "installed", "nvidia-driver-470": "config-files"}
    states["cuda-toolkit-12-6"] = "installed"
    entries = [f"Package: {name}\nStatus: install ok {state}\n" for name, state in states.items()]
    machine.write("/var/lib/dpkg/status", "\n".join(entries))
    problem = yield
    assert problem["commands"][0] == "sudo apt-get purge libnvidia-compute-535"
    machine.remove(SYSTEM_LIBRARIES, "libcuda.so*")


@case("old-nvcc-for-torch-extension", "nvcc-vs-torch")
def nvcc_of_another_major(machine: Machine) -> Any:
    machine.gpu = "RTX 2080 Ti"
    machine.toolkit("10.1")
    machine.torch("1.13.1", "11.7")
    machine.conda("pytorch", "1.13.1", "py3.10_cuda11.7_cudnn8.5.0_0")
    problem = yield
    assert "nvidia/label/cuda-11.7.0 cuda-nvcc" in problem["commands"][0]
    machine.write(f"{machine.prefix}/bin/nvcc")
    machine.conda("cuda-nvcc", "11.7.64", "0")
    machine.variables["CUDA_HOME"] = machine.prefix


@case("gcc12-with-cuda117", "unsupported-host-compiler")
def compiler_too_new(machine: Machine) -> Any:
    machine.toolkit("11.7")
    machine.gcc(12)
    problem = yield
    assert problem["commands"][0] == "sudo apt-get install gcc-11 g++-11"
    machine.gcc(11, is_default=False)
    machine.run_in_bash(*problem["commands"][1:])


@case("cupti-not-on-path", "cupti-not-found", "windows")
def cupti_apart(machine: Machine) -> Any:
    machine.gpu = "GTX 1080"
    toolkit = machine.toolkit("10.0")
    machine.cudnn("7.6.5", toolkit)
    machine.tensorflow("2.0.0", "is_cuda_build = True\n", "tensorflow-gpu")
    problem = yield
    found = re.fullmatch(r"\$env:PATH = '(.*)' \+ \$env:PATH", problem["commands"][0])
    assert found and found[1].endswith("\\extras\\CUPTI\\libx64;")
    machine.variables["PATH"] = found[1] + machine.variables["PATH"]


@case("ptx-newer-than-driver", "ptx-too-new")
def toolkit_newer_than_driver(machine: Machine) -> Any:
    machine.gpu = "GeForce RTX 3070 Laptop GPU"
    machine.driver("460.80")
    machine.toolkit("11.3")
    problem = yield
    assert "-arch=sm_86" in problem["fix"] and "driver 465.19.01 or later" in problem["fix"]
    machine.driver("465.19.01")


@case("compat-libcuda-on-geforce", "forward-compat-unsupported")
def forward_compatibility_on_geforce(machine: Machine) -> Any:
    machine.gpu = "RTX 3060"
    machine.write("/.dockerenv")
    machine.library("/usr/local/cuda/compat/libcuda.so.1", "575.57.08")
    machine.write("/etc/ld.so.conf.d/00-compat.conf", "/usr/local/cuda/compat/\n/opt/other\n")
    problem = yield
    machine.run_in_bash(problem["commands"][0].replace(" /etc/", f" {machine.root}/etc/"))
    assert machine.path("/etc/ld.so.conf.d/00-compat.conf").read_text() == "/opt/other\n"


@case("ok-smi-differs-from-nvcc", "ok-smi-vs-nvcc")
def driver_newer_than_toolkit(machine: Machine) -> Any:
    machine.driver("535.104.05")
    machine.toolkit("12.2", is_active=False)
    machine.variables["CUDA_HOME"] = machine.toolkit("11.3")
    assert "nvidia-smi says CUDA 12.2 and nvcc says 11.3" in (yield)["message"]


@case("ok-minor-compat-11", "ok-minor-version-compat")
def wheel_a_minor_ahead(machine: Machine) -> Any:
    machine.driver("460.32.03")
    machine.torch("1.11.0+cu113", "11.3")
    assert "450.80.02" in (yield)["message"]


@case("ok-sm89-not-in-arch-list", "ok-binary-compatible-arch")
def gpu_between_the_listed(machine: Machine) -> Any:
    machine.gpu = "GeForce RTX 4060"
    machine.torch("2.7.1+cu128", "12.8", f"sm_61 sm_70 {NEW_CODE}")
    assert "its sm_86 code runs" in (yield)["message"]


@pytest.mark.parametrize("name", STORIES)
def test_gets_its_cause_and_a_working_fix(warptrace: Runner, name: str) -> None:
    kind, system, tell = STORIES[name]
    machine = Machine(warptrace, system)
    story = tell(machine)
    next(story)
    before = machine.diagnose("--save", "facts.json")
    level = LEVELS.get(kind, "note" if kind.startswith("ok-") else "error")
    assert before.problem(kind)["level"] == level
    assert before.verdict == {"error": "broken", "warning": "limited", "note": "ok"}[level]
    assert "unreadable" not in before.ids("note")

    loaded = warptrace.run(
        "doctor",
        "--load",
        "facts.json",
        "--json",
        "--gpu",
        machine.gpu,
        *machine.options * ("--driver" in machine.options),
    )
    assert json.loads(loaded.stdout) == before.json

    with pytest.raises(StopIteration):
        story.send(before.problem(kind))
    after = machine.diagnose()
    assert after.verdict == "ok", after.json["problems"]


def test_every_public_case_has_a_story() -> None:
    listing = CASES / "doctor" / "cases.json"
    if not listing.exists():
        pytest.skip("WARPTRACE_CASES has no doctor cases")
    kinds = {entry["id"]: entry["kind"] for entry in json.loads(listing.read_text())}
    assert kinds == {name: kind for name, (kind, _, _) in STORIES.items()}
