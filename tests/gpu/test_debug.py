"""Live debugging of kernels, and --crash on real faults."""

import json
import shutil
import sys

import pytest

from support import cuda_programs, sshd
from support.ide import Ide

ROUTES = ["local", "target"]


@pytest.fixture(scope="module")
def box(tmp_path_factory):
    if not sshd.is_available():
        pytest.skip("there is no sshd; see tests/support/sshd.py")
    with sshd.Sshd(tmp_path_factory.mktemp("box"), sshd.gpu_environment()) as server:
        yield server


def only_here(warptrace, name, *flags):
    """Its path is relative, so the target does not have it."""
    shutil.copy(cuda_programs.program(name, "-g", *flags), warptrace.folder)
    return f"./{name}"


def line_of(source, text):
    lines = (cuda_programs.PROGRAMS / source).read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def crash(warptrace, *arguments):
    result = warptrace.run("debug", "--crash", "--json", *arguments)
    print(result.stderr)
    return result, json.loads(result.stderr.splitlines()[-1])


@pytest.mark.parametrize("route", ROUTES)
def test_break_in_a_kernel(warptrace, box, route):
    commands = ["break spin", "run", "print ns", "next", "cuda kernel block", "delete", "continue"]
    options = [*box.options(), "--debugger", route, *(f"--ex={each}" for each in commands)]
    result = warptrace.run("debug", *options, only_here(warptrace, "known", "-G"), "one-stream")
    assert result.returncode == 0, result
    for expected in ["$1 = 20000000", "globaltimer", "block (0,0,0)", "loop_s", "exited normally"]:
        assert expected in result.stdout, result


@pytest.mark.parametrize("route", ROUTES)
def test_break_in_a_kernel_from_an_ide(warptrace, box, route):
    program = warptrace.folder / only_here(warptrace, "known", "-G")
    ide = Ide(warptrace.start("debug", "--mi", *box.options(), "--debugger", route))
    ide.start_as_eclipse(program)
    ide.send("-exec-arguments one-stream")
    ide.send("-break-insert -f spin")
    stop = ide.until_stopped("-exec-run")
    assert f'fullname="{cuda_programs.PROGRAMS}/common.h"' in stop
    assert 'value="20000000"' in ide.send("-var-create - * ns")
    assert "end-stepping-range" in ide.until_stopped("-exec-next")
    ide.send("-break-delete 1")
    assert "exited-normally" in ide.until_stopped("-exec-continue")
    ide.wait_for('@"loop_s')
    assert ide.leave() == 0


@pytest.mark.parametrize("is_remote", [False, True])
def test_crash_names_the_kernel_and_its_line(warptrace, box, is_remote):
    options = box.options() if is_remote else []
    result, report = crash(warptrace, *options, only_here(warptrace, "known", "-lineinfo"), "fault")
    assert (report["kernel"], report["error"]) == ("write_out_of_bounds", "cudaErrorIllegalAddress")
    assert report["file"] == str(cuda_programs.PROGRAMS / "known.cu")
    assert report["line"] == line_of("known.cu", "void write_out_of_bounds")
    assert report["host_stack"][0]["line"] == line_of("known.cu", "write_out_of_bounds<<<")
    assert [each["name"] for each in report["last_operations"]] == ["tiny"] * 5
    assert (result.returncode, report["block"]) == (1, [32, 1, 1])


@pytest.mark.parametrize(
    ("mode", "kernel", "more"),
    [
        ("graph", "bad_node", {"in_graph": True, "grid": [2, 1, 1]}),
        ("misaligned", "read_misaligned", {"error": "cudaErrorMisalignedAddress"}),
        ("assert", "check_index", {"error": "cudaErrorAssert", "faulting_thread": [7, 0, 0]}),
        ("inlined", "calls_helper", {"ranges": ["update"]}),
    ],
)
def test_other_faults(warptrace, mode, kernel, more):
    _, report = crash(warptrace, only_here(warptrace, "faults", "-lineinfo"), mode)
    assert (report["kernel"], report["line"]) == (kernel, line_of("faults.cu", f"fault: {mode}"))
    assert {key: report[key] for key in more} == more
    assert report["host_stack"][0]["line"] == line_of("faults.cu", f"launch: {mode}")


def test_a_graphs_node_is_named_without_a_second_run(warptrace):
    _, report = crash(warptrace, "--no-rerun", only_here(warptrace, "faults", "-lineinfo"), "graph")
    assert (report["kernel"], report["line"]) == ("bad_node", None)


def test_the_sanitizer_stands_in_for_a_core_dump(warptrace):
    program = only_here(warptrace, "faults", "-lineinfo")
    _, report = crash(warptrace, "env", "CUDA_ENABLE_COREDUMP_ON_EXCEPTION=0", program, "inlined")
    assert report["line"] == line_of("faults.cu", "fault: inlined")
    assert report["file"] == str(cuda_programs.PROGRAMS / "faults.cu")
    assert (report["line_from"], report["faulting_block"]) == ("compute-sanitizer", [2, 0, 0])


@pytest.mark.parametrize("mode", ["capture", "handshake"])
def test_checking_breaks_no_healthy_program(warptrace, mode):
    result, report = crash(warptrace, only_here(warptrace, "faults", "-lineinfo"), mode)
    assert (result.returncode, report["error"], report["checked"]) == (0, None, True)


def test_an_assert_in_pytorch(warptrace):
    pytest.importorskip("torch")
    (warptrace.folder / "lookup.py").write_text(
        "import torch\n"
        "table, index = torch.ones(4, device='cuda'), torch.tensor([9], device='cuda')\n"
        "row = table[index]\n"
        "print((row + 1).cpu())\n"
    )
    _, report = crash(warptrace, sys.executable, "lookup.py")
    assert report["kernel"].startswith("index_elementwise_kernel")
    assert "IndexKernel" in report["file"] and "out of bounds" in report["detail"]
    if sys.version_info < (3, 13):
        assert report["python_stack"][0]["line"] == 3
