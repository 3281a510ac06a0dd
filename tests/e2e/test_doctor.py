import json
import os
import random
import subprocess
import sys
from pathlib import Path
from typing import Any

import pytest

from support.machines import SYSTEM_LIBRARIES, Machine, dll, elf, judge, without_cuda_variables
from support.places import ROOT, WARPTRACE
from support.runner import Runner
from support.standins import library_path

SAVED = ROOT / "tests" / "fixtures" / "facts-1.json"


@pytest.fixture
def machine(warptrace: Runner) -> Machine:
    return Machine(warptrace)


@pytest.fixture
def live(warptrace: Runner) -> Runner:
    """This machine, with the stand-in driver, and an empty Python so that the user's has no say."""
    without_cuda_variables(warptrace)
    (warptrace.folder / "env" / "bin").mkdir(parents=True)
    elf(warptrace.folder / "env" / "bin" / "python")
    warptrace.environment["PATH"] = f"{warptrace.folder}/env/bin"
    warptrace.environment["LD_LIBRARY_PATH"] = library_path("driver", "cupti13")
    return warptrace


def put_driver_first(live: Runner, folder: str, body: str) -> Path:
    source = f"int cuDriverGetVersion(int *v) {{ *v = 13000; return 0; }} int cuInit() {{ {body} }}"
    library = elf(live.folder / folder / "libcuda.so.1", source=source)
    live.environment["LD_LIBRARY_PATH"] = f"{library.parent}:{library_path('cupti13')}"
    return library


def test_a_working_driver_gets_a_line_for_each_area(live: Runner) -> None:
    lines = [line for line in live.run("doctor").stdout.splitlines() if line.startswith("[")]
    assert "[ok] GPU: Stand-in GPU (Hopper, compute capability 9.0)" in lines
    assert any(
        line.startswith("[ok] Driver:") and "CUDA 13.0); CUDA starts" in line for line in lines
    )
    assert lines[-1].startswith("[ok] Recording: warptrace record will work, with CUPTI 1")


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("for (;;) {}", "driver-hangs"),
        ("__builtin_trap();", "driver-crashes"),
        ("return 34;", "stub-libcuda"),
        ("return 802;", "fabric-manager"),
        ("return 803;", "driver-library-mismatch"),
        ("return 100;", "gpus-hidden"),
    ],
)
def test_survives_a_broken_driver(live: Runner, body: str, cause: str) -> None:
    put_driver_first(live, "broken", body)
    live.environment["CUDA_VISIBLE_DEVICES"] = ""
    diagnosis = judge(live, "doctor", "--timeout", "1s" if cause == "driver-hangs" else "60s")
    assert diagnosis.problem(cause)["level"] == "error"
    assert "CUDA 13.0" in diagnosis.area("Driver")["summary"]
    assert "will not work" in diagnosis.area("Recording")["summary"]


@pytest.mark.parametrize(
    "command", ["selftest", "selftest -o run.wtr", "record -q -o run.wtr /bin/false"]
)
def test_a_command_that_cannot_start_cuda_prints_the_diagnosis(live: Runner, command: str) -> None:
    stub = put_driver_first(live, "stubs", "return 34;")
    result = live.run(*command.split())
    assert result.returncode == 1
    assert f"the entry {stub.parent} of LD_LIBRARY_PATH" in " ".join(result.stderr.split())


def test_record_explains_a_python_that_stayed_on_the_cpu(live: Runner) -> None:
    other = live.folder / "other"
    (other / "lib/python3.11/site-packages/torch").mkdir(parents=True)
    (other / "lib/python3.11/site-packages/torch/version.py").write_text(
        "__version__ = '2.8.0+cpu'"
    )
    (other / "bin").mkdir()
    (other / "bin/python").write_text("#!/bin/sh\n")
    (other / "bin/python").chmod(0o755)
    run = live.record(other / "bin/python")
    assert run.status == 0 and "[cpu-only-wheel]" in run.stderr
    assert "cpu-only-wheel" not in live.record("/bin/true").stderr


def test_stand_ins_replace_the_real_ones(live: Runner) -> None:
    diagnosis = judge(live, "doctor", "--gpu", "k80", "--driver", "535.54.03")
    assert "Tesla K80" in diagnosis.problem("driver-dropped-gpu")["message"]


MAPS = """
import ctypes, sys
ctypes.CDLL(sys.argv[1])
lines = open("/proc/self/maps").read().splitlines()
print(*{line.split(None, 5)[5] for line in lines if "/libcu" in line}, sep=chr(10))
"""


@pytest.mark.parametrize("seed", range(12))
def test_predicts_what_the_real_loader_maps(live: Runner, seed: int) -> None:
    """Copies of a chain of libraries lie in random folders, with random search paths."""
    chance = random.Random(seed)
    site = live.folder / "env" / "lib" / "python3.11" / "site-packages"
    folders = [site / name for name in ["a", "b c", "d", "e"]]
    names = ["libcusolver.so.77", "libcusparse.so.77", "libcublas.so.77", "libcublasLt.so.77"]
    linkable = [elf(live.folder / "linkable" / name) for name in names]

    def build(path: Path, needs: list[Path]) -> Path:
        listed = [os.path.relpath(folder, path.parent) for folder in chance.sample(folders, 2)]
        entries = ":".join(
            f"{chance.choice(['$ORIGIN', '${ORIGIN}'])}/{folder}" for folder in listed
        )
        search: dict[str, Any] = chance.choice([{}, {"rpath": entries}, {"runpath": entries}])
        return elf(path, needs=chance.sample(needs, min(2, len(needs))), **search)

    for index, name in enumerate(names):
        for folder in [*chance.sample(folders[:3], 2), folders[3]]:
            build(folder / name, linkable[index + 1 :])
    entry = build(site / "torch" / "lib" / "libtorch_global_deps.so", linkable[:3])
    (site / "torch" / "version.py").write_text("__version__ = '2.5.1'\ncuda = '12.4'\n")
    path = f"{chance.choice(folders[:3])}:{folders[3]}"
    live.environment["LD_LIBRARY_PATH"] = path

    predicted = judge(live, "doctor").libraries("PyTorch")
    mapped = subprocess.check_output(
        [sys.executable, "-c", MAPS, entry], env={"LD_LIBRARY_PATH": path}, text=True
    )
    assert {predicted[name] for name in names if name in predicted} == set(mapped.splitlines())


def test_reads_the_real_loader_cache(machine: Machine) -> None:
    machine.tensorflow("2.10.1", "build_info = {'cuda_version': '11.2', 'cudnn_version': '8'}")
    toolkit = machine.toolkit("11.2", is_active=False)
    machine.cudnn("8.1.1", toolkit)
    machine.write("/etc/ld.so.conf.d/cupti.conf", f"{toolkit}/extras/CUPTI/lib64\n")
    ldconfig = ["/sbin/ldconfig", "-r", str(machine.root)]
    if subprocess.run(ldconfig, check=False).returncode != 0:
        pytest.skip("ldconfig -r does not work for this user")
    machine.write("/etc/ld.so.conf.d/cuda.conf", f"{toolkit}/lib64  # added later\n")
    assert machine.diagnose().problem("wrong-cuda-for-framework")["commands"] == ["sudo ldconfig"]
    subprocess.run(ldconfig, check=True)
    diagnosis = machine.diagnose()
    assert diagnosis.verdict == "ok"
    assert diagnosis.libraries("TensorFlow")["libcudnn.so.8"] == f"{toolkit}/lib64/libcudnn.so.8"


def install_jax(machine: Machine, plugin_source: str) -> None:
    machine.wheel("jaxlib", "0.6.2")
    machine.write(f"{machine.site}/jaxlib/__init__.py")
    machine.write(f"{machine.site}/jax_plugins/xla_cuda12/__init__.py", plugin_source)
    machine.library(
        f"{machine.site}/jax_plugins/xla_cuda12/xla_cuda_plugin.so",
        runpath="$ORIGIN/../../nvidia/cudnn/lib",
    )
    machine.wheel("nvidia-cudnn-cu12", "9.10.2.21")
    machine.library(f"{machine.site}/nvidia/cudnn/lib/libcudnn.so.9")
    toolkit = machine.toolkit("12.4")
    machine.cudnn("9.1.0", toolkit)
    machine.variables["LD_LIBRARY_PATH"] += f":{toolkit}/extras/CUPTI/lib64"


def test_a_framework_that_preloads_is_safe_from_the_library_path(machine: Machine) -> None:
    install_jax(machine, '_load("cudnn", ["libcudnn.so.9"])')
    assert machine.diagnose().verdict == "ok"
    install_jax(machine, "# It does not preload libcudnn.so.9.")
    problem = machine.diagnose().problem("library-shadowed")
    assert "It is version 9.1.0, and must be 9.8 or later" in problem["message"]
    machine.run_in_bash(*problem["commands"])
    assert machine.diagnose().verdict == "ok"


@pytest.mark.parametrize(("pjrt", "verdict"), [("0.6.2", "ok"), ("0.6.1", "broken")])
def test_jaxs_plugin_must_be_of_jaxlibs_version(machine: Machine, pjrt: str, verdict: str) -> None:
    install_jax(machine, '_load("cudnn", ["libcudnn.so.9"])')
    machine.wheel("jax-cuda12-plugin", "0.6.2.dev20250617")
    machine.wheel("jax-cuda12-pjrt", pjrt)
    diagnosis = machine.diagnose()
    assert diagnosis.verdict == verdict
    if verdict == "broken":
        (command,) = diagnosis.problem("plugin-mismatch")["commands"]
        assert command.endswith(" install jax-cuda12-plugin==0.6.2 jax-cuda12-pjrt==0.6.2")


def test_a_script_that_runs_a_toolkits_nvcc_is_no_toolkit(machine: Machine) -> None:
    machine.toolkit("12.4", is_active=False)
    wrapped = machine.toolkit("11.8", "/opt/tools/nv", is_active=False)
    machine.write("/usr/local/bin/nvcc", f'#!/bin/sh\nexec "{wrapped}/bin/nvcc" "$@"\n')
    machine.variables["PATH"] = "/usr/local/bin:/usr/bin"
    assert machine.diagnose().area("Toolkit")["summary"] == f"CUDA 11.8 in {wrapped}; also 12.4"


def test_condas_python_overrides_the_library_path(machine: Machine) -> None:
    machine.tensorflow("2.10.1", "is_cuda_build = True")
    machine.cudnn("8.1.1", machine.toolkit("11.2"))
    elf(machine.path(f"{machine.prefix}/bin/python"), rpath="$ORIGIN/../lib")
    machine.library(f"{machine.prefix}/lib/libcudnn.so.8")
    machine.conda("cudnn", "8.0.5.39", "ha5ca753_1")
    problem = machine.diagnose().problem("library-shadowed")
    assert (
        "RPATH" in problem["message"] and "remove or update /opt/env/lib/libcudnn" in problem["fix"]
    )


def test_windows_python_ignores_path_for_its_extensions(warptrace: Runner) -> None:
    machine = Machine(warptrace, "windows")
    machine.wheel("cupy-cuda12x", "13.3.0")
    machine.write(f"{machine.site}/cupy/__init__.py")
    machine.write(
        f"{machine.site}/cupy_backends/cuda/libs/cublas.cp310.pyd", dll(["cublas64_12.dll"])
    )
    machine.write("C:/elsewhere/CUBLAS64_12.dll", dll())
    machine.variables["PATH"] = '"c:\\ELSEWHERE\\"'
    assert machine.diagnose().libraries("CuPy")["cublas64_12.dll"] is None
    machine.write(f"{machine.prefix}/pyvenv.cfg", "version = 3.7.9\n")
    assert (
        machine.diagnose().libraries("CuPy")["cublas64_12.dll"] == "C:\\elsewhere\\CUBLAS64_12.dll"
    )
    assert "driver 560.94" in machine.diagnose().area("Driver")["summary"]


def test_the_installed_build_and_header_outrank_the_tables(machine: Machine) -> None:
    machine.torch("2.5.1+cu124", "12.4", "sm_70 sm_90")
    limit = "#if __GNUC__ > 10\n\n#error -- unsupported GNU version!\n#endif\n"
    machine.write(machine.toolkit("12.4") + "/include/crt/host_config.h", limit)
    machine.gcc(9, is_default=False)
    machine.gcc(11)
    diagnosis = machine.diagnose()
    assert "has code for sm_70 sm_90," in diagnosis.problem("no-kernel-image")["message"]
    assert "-ccbin /usr/bin/g++-9" in diagnosis.problem("unsupported-host-compiler")["commands"][0]


def test_the_cpu_package_has_overwritten_onnxruntime(machine: Machine) -> None:
    machine.wheel("onnxruntime-gpu", "1.20.1", "uv")
    machine.wheel("onnxruntime", "1.20.1", "uv")
    machine.write(f"{machine.site}/onnxruntime/__init__.py")
    commands = machine.diagnose().problem("cpu-only-wheel")["commands"]
    assert commands[1] == "uv pip install --python /opt/env/bin/python onnxruntime-gpu==1.20.1"


def test_a_cpu_package_beside_a_gpu_framework_is_no_error(machine: Machine) -> None:
    machine.wheel("onnxruntime", "1.30.0")
    machine.write(f"{machine.site}/onnxruntime/__init__.py")
    assert machine.diagnose().ids("error") == {"cpu-only-wheel"}
    machine.torch("2.8.0+cu128", "12.8")
    diagnosis = machine.diagnose()
    assert diagnosis.verdict == "ok" and "ok-cpu-build" in diagnosis.ids("note")


def test_a_build_for_amd_does_not_serve_an_nvidia_gpu(machine: Machine) -> None:
    machine.torch("2.5.1+rocm6.2", None)
    assert machine.diagnose().ids("error") == {"cpu-only-wheel"}


def test_a_gcc_without_cxx_is_no_way_out(machine: Machine) -> None:
    machine.toolkit("12.2")
    machine.gcc(13)
    machine.gcc(12, is_default=False)
    machine.remove("/usr/bin", "g++-12")
    commands = machine.diagnose().problem("unsupported-host-compiler")["commands"]
    assert commands[0] == "sudo apt-get install gcc-12 g++-12"
    machine.variables["NVCC_APPEND_FLAGS"] = "-allow-unsupported-compiler"
    assert machine.diagnose().verdict == "limited"


@pytest.mark.parametrize(
    ("visible", "module", "cause"),
    [
        ("1", "550.54.14", "gpus-hidden"),
        ("0,1", "550.54.14", "no-gpu"),
        ("1", "", "module-not-loaded"),
    ],
)
def test_blames_the_device_list_only_if_it_can_be_the_cause(
    warptrace: Runner, visible: str, module: str, cause: str
) -> None:
    facts = {
        "format": "warptrace-facts",
        "version": 1,
        "gpus": [{"pci_id": "1c81"}],
        "environment": {"CUDA_VISIBLE_DEVICES": visible},
        "driver": {"loaded_module": module, "trial": {"outcome": "fails", "error": 100}},
    }
    (warptrace.folder / "facts.json").write_text(json.dumps(facts))
    assert judge(warptrace, "doctor", "--load", "facts.json").ids("error") == {cause}


def test_an_image_without_a_driver_is_unknown(machine: Machine) -> None:
    machine.remove(SYSTEM_LIBRARIES, "libcuda*")
    machine.remove("/", "proc")
    machine.torch("2.8.0+cu128", "12.8")
    assert machine.diagnose().verdict == "unknown"
    assert machine.diagnose("--driver", "570.26").verdict == "ok"
    assert machine.diagnose("--driver", "470.82.01").ids("error") == {"driver-too-old"}


def test_finds_the_gpu_by_its_pci_id(machine: Machine) -> None:
    machine.gpu = ""
    for name, value in {"vendor": "0x10de", "class": "0x030000", "device": "0x1287"}.items():
        machine.write(f"/sys/bus/pci/devices/0000:01:00.0/{name}", value + "\n")
    assert (
        machine.diagnose().area("GPU")["summary"]
        == "GeForce GT 730 (Kepler, compute capability 3.5)"
    )


def test_damage_becomes_notes_and_the_other_checks_go_on(machine: Machine) -> None:
    toolkit = machine.toolkit("11.7")
    machine.gcc(12)
    machine.write(f"{toolkit}/version.json", '{"cuda": {"vers')
    machine.link(f"{toolkit}/lib64/libcudnn.so.8", "libcudnn.so.8.9.7")
    machine.link("/usr/local/cuda", "/usr/local/cuda")
    cublas = machine.path(f"{toolkit}/lib64/libcublas.so.11")
    cublas.write_bytes(cublas.read_bytes()[:100])
    os.mkfifo(machine.path(f"{toolkit}/lib64/libnccl.so.2"))
    machine.wheel("tensorflow", "2.10.1")
    machine.write(f"{machine.site}/~orch-2.1.0.dist-info/RECORD")
    diagnosis = machine.diagnose()
    notes = " ".join(p["message"] for p in diagnosis.json["problems"] if p["id"] == "unreadable")
    for words in [
        "version.json is garbled",
        "libcudnn.so.8 is a broken link",
        "/usr/local/cuda is a broken link",
        "libcublas.so.11: it is cut short",
        "its files are gone",
        "interrupted pip run",
    ]:
        assert words in notes
    assert "CUDA 11.7 accepts" in diagnosis.problem("unsupported-host-compiler")["message"]


def test_an_unreadable_folder_becomes_a_note(machine: Machine) -> None:
    machine.toolkit("12.4")
    machine.path("/usr/local/cuda-12.4/lib64").chmod(0)
    as_user = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    command = [*as_user, WARPTRACE, *machine.arguments()]
    result = subprocess.run(
        command, env=machine.warptrace.environment, capture_output=True, text=True, check=False
    )
    machine.path("/usr/local/cuda-12.4/lib64").chmod(0o755)
    if "setpriv" in result.stderr:
        pytest.skip("root cannot give up its rights here")
    assert "cannot read /usr/local/cuda-12.4/lib64: Permission denied" in result.stdout
    assert "[ok] Toolkit: CUDA 12.4" in result.stdout


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_reads_text_however_it_was_saved(machine: Machine, encoding: str) -> None:
    machine.cudnn("8.9.7", machine.toolkit("12.2", "/opt/cuda"))
    machine.torch("2.5.1+cu124", "12.4")
    expected = machine.diagnose("--save", "facts.json").json
    saved = machine.warptrace.folder / "facts.json"
    for path in [*machine.root.rglob("*"), saved]:
        if path.suffix in (".json", ".h", ".py", ".cfg") or path.name in ("METADATA", "os-release"):
            path.write_bytes(path.read_text().replace("\n", "\r\n").encode(encoding))
    assert machine.diagnose().json == expected
    assert (
        judge(machine.warptrace, "doctor", "--load", saved, "--gpu", machine.gpu).json == expected
    )


def test_runs_nothing_from_a_root_and_stays_inside_it(machine: Machine) -> None:
    outside = machine.warptrace.folder / "outside"
    outside.mkdir()
    (outside / "version.txt").write_text("CUDA Version 9.2.88")
    machine.link("/usr/local/cuda-absolute", str(outside))
    machine.link("/usr/local/cuda-relative", "../../../outside")
    for program in ["/opt/cuda/bin/nvcc", "/usr/bin/gcc", "/opt/shims/python"]:
        machine.write(program, f"#!/bin/sh\n/usr/bin/touch {outside}/ran\n")
        machine.path(program).chmod(0o755)
    machine.variables["PATH"] = f"{machine.root}/opt/cuda/bin:/usr/bin"
    before = {path: path.lstat().st_mtime_ns for path in machine.root.rglob("*")}
    diagnosis = machine.diagnose("--python", "/opt/shims/python")
    assert diagnosis.area("Toolkit")["summary"] == "CUDA of unknown version in /opt/cuda"
    assert not (outside / "ran").exists()
    assert {path: path.lstat().st_mtime_ns for path in machine.root.rglob("*")} == before


def test_text_from_files_cannot_steer_the_terminal(machine: Machine) -> None:
    machine.write("/etc/os-release", 'PRETTY_NAME="\x1b]0;owned\x07"\n')
    output = machine.warptrace.run(*machine.arguments(), "-v").stdout
    assert "owned" in output and "\x1b" not in output


def test_saved_facts_name_nobody(machine: Machine) -> None:
    uuid = "5a1b2c3d-0e4f-4a6b-8c7d-9e0f1a2b3c4d"
    machine.warptrace.environment["USER"] = "quoll"
    machine.write("/etc/hostname", "wombat7.lab.example\n")
    stubs = machine.toolkit("12.4", "/scratch/wombat7/quoll/cuda") + "/lib64/stubs"
    machine.toolkit("12.2", "/home/numbat/cuda-12.2", is_active=False)
    machine.library(f"{stubs}/libcuda.so.1")
    machine.variables |= {
        "LD_LIBRARY_PATH": f"{stubs}:/home/numbat/cuda-12.2/lib64",
        "CUDA_VISIBLE_DEVICES": f"GPU-{uuid},GPU-{uuid[:8]}",
    }
    machine.diagnose("--save", "facts.json")
    text = (machine.warptrace.folder / "facts.json").read_text()
    assert [
        word for word in ["quoll", "numbat", "wombat", uuid[:8], uuid[-12:]] if word in text
    ] == []
    assert judge(machine.warptrace, "doctor", "--load", "facts.json").ids("error") == {
        "stub-libcuda"
    }


def test_saved_facts_lose_a_numeric_account_and_keep_the_gpu(machine: Machine) -> None:
    machine.warptrace.environment["USER"] = "20231234"
    machine.write("/etc/hostname", "titan\n")
    machine.write("/proc/driver/nvidia/gpus/0000:01:00.0/information", "Model: TITAN V\n")
    machine.toolkit("12.4", "/scratch/20231234/cuda")
    machine.diagnose("--save", "facts.json")
    text = (machine.warptrace.folder / "facts.json").read_text()
    assert "20231234" not in text and "TITAN V" in text


def test_opens_facts_pasted_from_a_bug_report(warptrace: Runner) -> None:
    pasted = warptrace.run("doctor", "--load", "-", input=f"```json\n{SAVED.read_text()}```\n")
    assert "[library-shadowed]" in pasted.stdout


def test_opens_facts_of_version_1(warptrace: Runner) -> None:
    diagnosis = judge(warptrace, "doctor", "--load", SAVED)
    assert diagnosis.ids("error") == {"library-shadowed"}
    assert (
        diagnosis.libraries("PyTorch")["libnvJitLink.so.12"]
        == "/usr/local/cuda-12.3/lib64/libnvJitLink.so.12"
    )


@pytest.mark.parametrize(
    ("driver", "cause", "command"),
    [
        ({"nouveau_is_loaded": True}, "module-not-loaded", "blacklist nouveau"),
        ({"has_secure_boot": True}, "module-not-loaded", "mokutil"),
        (
            {"loaded_module": "550.54.14", "trial": {"outcome": "fails", "error": 999}},
            "driver-failed",
            "nvidia_uvm",
        ),
        ({"trial": {"outcome": "no-library"}}, "no-driver", "nvidia-driver-580"),
    ],
)
def test_explains_a_driver_that_does_not_start(
    warptrace: Runner, driver: dict[str, Any], cause: str, command: str
) -> None:
    facts = {
        "format": "warptrace-facts",
        "version": 1,
        "added_later": [{}],
        "gpus": [{"pci_id": "1c81"}],
    }
    facts |= {
        "system": {"distributions": ["ubuntu"]},
        "driver": {"trial": {"outcome": "fails", "error": 100}} | driver,
    }
    (warptrace.folder / "facts.json").write_text(json.dumps(facts))
    assert command in judge(warptrace, "doctor", "--load", "facts.json").problem(cause)["fix"]


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        ('{"format": "warptrace-facts", "version": 2}', "--load f", "Update warptrace"),
        (
            '{"format": "warptrace-facts", "version": 1, "gpus": 3}',
            "--load f",
            "'gpus' is not a list",
        ),
        ('{"verdict": "ok"}', "--load f", "no saved facts"),
        ('{"format":\n"warp', "--load f", "line 2: the JSON is cut short"),
        ("[" * 999, "--load f", "nested too deeply"),
        ("", "--load f --root .", "does not go with --load"),
        ("", "--root f", "is not a folder"),
        ("", "--python ./gone", "there is no ./gone"),
        ("", "--gpu GT730", "have different chips"),
    ],
    ids=lambda value: value[:24],
)
def test_refuses_bad_input(warptrace: Runner, content: str, arguments: str, words: str) -> None:
    (warptrace.folder / "f").write_text(content)
    result = warptrace.run("doctor", *arguments.split())
    assert (result.returncode, result.stdout) == (2, "")
    assert words in result.stderr
