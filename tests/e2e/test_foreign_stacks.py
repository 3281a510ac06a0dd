"""Stacks from other tools' traces and Inductor's cache, and releases that we do not know."""

import pickle
import subprocess
import sys

import pytest

from support import foreign_traces
from support.foreign_traces import NSYS_PROCESS, row, span
from support.python_programs import query, record, stacks_of_kernels


def test_kinetos_python_frames_and_operators_fill_the_same_tables(warptrace):
    functions = [
        span("python_function", "train.py(3): main", 50, 9000),
        span("python_function", "torch/nn/modules/linear.py(124): forward", 103, 8),
        span("python_function", "<built-in function linear>", 103.5, 7),
        span("cpu_op", "aten::linear", 103.6, 6.8),
        span("python_function", "data.py(9): load", 200, 8000),
        span("cuda_runtime", "cudaLaunchKernel", 8300, 3, correlation=9),
        foreign_traces.on_gpu("kernel", "late", 8305, 5, 7, 9),
    ]
    path = foreign_traces.write_kineto(warptrace.folder / "trace.json", more=functions)
    assert stacks_of_kernels(warptrace, ["python", "operator"], path)["spin"] == [
        ["train.py", 3, "main"],
        ["torch/nn/modules/linear.py", 124, "forward"],
        [None, None, "aten::linear"],
        [None, None, "aten::mm"],
    ]
    report = warptrace.report(path)
    operators = [(row["name"], row["gpu_ns"], row["host_ns"]) for row in report["operators"]]
    assert operators == [("aten::mm", 30_000, 6000), ("aten::linear", 0, 800)]
    idle = report["lines"][0]
    assert (idle["file"], idle["line"]) == ("data.py", 9)
    assert idle["idle_ns"] == pytest.approx(8_000_000, rel=0.01)


def test_nsight_systems_call_chains_fill_them_too(warptrace):
    strings = [
        "spin(int)",
        "ncclKernel",
        "cudaLaunchKernel",
        "step",
        "solve(int)",
        "main",
        "/a/app",
    ]
    chain = [(2, 0), (0, 1), (4, 2), (5, 3)]
    path = foreign_traces.write_nsys(
        warptrace.folder / "trace.sqlite",
        StringIds=[{"id": index, "value": text} for index, text in enumerate(strings)],
        CUDA_CALLCHAINS=[{"id": 8, "symbol": s, "module": 6, "stackDepth": d} for s, d in chain],
        **{
            "*RUNTIME": [
                row(105, 108, correlation=2, nameId=2, callchainId=8, globalTid=NSYS_PROCESS | 50)
            ]
        },
    )
    (line,) = warptrace.report(path)["lines"]
    assert (line["file"], line["function"], line["gpu_ns"]) == ("app", "solve", 30_000)


MODEL = "def forward(x):\n    x = first(x)\n    return second(x)\n"


@pytest.mark.parametrize(("model", "lines"), [(MODEL, [2, 3, 3]), ("\n" + MODEL, [2, 2, 2])])
def test_inductors_kernels_get_the_models_lines_unless_those_have_moved(warptrace, model, lines):
    key = "c" + "k3" * 25 + "q"
    module = warptrace.folder / "cache" / "k3" / f"{key}.py"
    entry = warptrace.folder / "cache" / "fxgraph" / "2t" / "f2t" / "guards"
    for path in [module, entry]:
        path.parent.mkdir(parents=True)
    lines_of_call = "def call():\n" + "    launcher('k')()\n" * 3
    module.write_text(lines_of_call + "from standin_cuda import *\ndriver.cuCtxSynchronize()")
    source = warptrace.folder / "model.py"
    source.write_text(model)
    first, second = (
        f'  File "{source}", line {number}, in forward\n{MODEL.splitlines()[number - 1]}\n'
        for number in (2, 3)
    )
    graph = {"current_callable": None, "cache_key": key, "source_code": "x" * 300}
    graph |= {"cache_linemap": [(1, None), (2, first), (3, second), (4, second)], "device": [7]}
    (warptrace.folder / "entry").write_bytes(pickle.dumps(graph, protocol=4))
    # As with a cold cache, the module is loaded before its entry is written.
    loading = f"import os, runpy, time; call = runpy.run_path('{module}')['call']; time.sleep(0.3)"
    (warptrace.folder / "run.py").write_text(f"{loading}\nos.rename('entry', '{entry}'); call()\n")
    record(warptrace, sys.executable, "run.py")
    file = str(source if model == MODEL else warptrace.folder / "run.py")
    found = query(warptrace, "select source_file, source_line from kernels order by id")
    assert found == [(file, line) for line in lines]


def compile_c(path, text, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["gcc", "-xc", "-", "-o", path, *flags], input=text.encode(), check=True)


def test_an_unknown_pytorch_gets_one_note_and_keeps_its_python_stacks(warptrace):
    package = warptrace.folder / "torch"
    libraries = [package / "lib" / "libtorch_cpu.so", package / "_C.so"]
    for library in libraries:
        compile_c(library, "int nothing;", "-shared")
    (package / "version.py").write_text("__version__ = '2.99.0+cu150'\n")
    loads = "".join(f"ctypes.CDLL('{library}'); " for library in libraries)
    script = f"import ctypes; {loads}from standin_cuda import *; launcher('k')(); synchronize()"
    recording = record(warptrace, sys.executable, "-c", script)
    (warning,) = recording.report["warnings"]
    assert "PyTorch 2.99.0+cu150 is not known" in warning["message"]
    assert [row["launches"] for row in recording.report["lines"]] == [1]


def test_an_unknown_python_gets_one_note_and_no_guess(warptrace):
    program = warptrace.folder / "python"
    text = """
        #include <dlfcn.h>
        #include <unistd.h>
        char _PyRuntime[4096], PyType_Type[64];
        void *PyCode_Type[8] = {0, PyType_Type};
        unsigned long Py_Version = 0x036300F0;
        int main() {
          ((int (*)(int))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuInit"))(0);
          usleep(300000);
        }"""
    compile_c(program, text, "-rdynamic", "-ldl")
    (warning,) = warptrace.record(program).report["warnings"]
    assert warning["id"] == "no-stacks"
    assert "Python 3.99 is not known to this warptrace" in warning["message"]
