"""Records the programs that fill a GPU's memory: started side by side, and run one at a time."""

import os
import subprocess
import sys
from pathlib import Path

from support import cuda_programs
from support.ordinary import FOLDER, TIMEOUT_S
from support.places import ROOT, WARPTRACE

EXAMPLE = ROOT / "examples" / "out_of_memory" / "train.py"
EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
IN_PYTORCH = [
    *("exact", "exact_graphs", "leak", "leak_in_cache", "small_leak", "full_cache", "generate"),
    *("concatenated", "fragmentation", "large_batch", "large_toy", "other_process", "limited"),
    *("recovered", "retries", "large_in_backward", "large_optimizer", "large_model"),
]


def _python(script: Path, *arguments: str) -> list[str]:
    return [sys.executable, "-B", str(script), *arguments]


def _in_its_turn(script: Path) -> list[str]:
    """For a script that does not wait by itself."""
    wait = "import sys, runpy, torch._dynamo; print('ready', flush=True); input()"
    return [sys.executable, "-c", f"{wait}; runpy.run_path(sys.argv[1])", str(script)]


def _cases(folder: Path) -> dict[str, tuple[list[str], dict[str, str]]]:
    script = FOLDER / "memory_cases.py"
    in_cuda = str(cuda_programs.compiled(FOLDER / "memory_leak.cu", "-g"))
    fixed = folder / "train.py"
    fixed.write_text(EXAMPLE.read_text().replace("def validate", "@torch.no_grad()\ndef validate"))
    cases = {name: (_python(script, name), {}) for name in IN_PYTORCH}
    for name in ("exact", "exact_graphs", "fragmentation", "leak", "retries"):
        cases[f"{name}-expandable"] = (_python(script, name), EXPANDABLE)
    return cases | {
        "async": (
            _python(script, "leak_in_cache"),
            {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"},
        ),
        "profiled": (_python(script, "profiled"), {}),
        "jax": (_python(FOLDER / "jax_healthy.py"), {}),
        "cuda_leak": ([in_cuda, "100", "64"], {}),
        "cuda_pool": ([in_cuda, "100", "64", "pool"], {}),
        "cuda_abort": ([in_cuda, "1000", "2048"], {}),
        "example": (_in_its_turn(EXAMPLE), {}),
        "example-fixed": (_in_its_turn(fixed), {}),
    }


def record_missing(folder: Path) -> None:
    """Leaves NAME.wtr and what the program printed, in NAME.out and NAME.err."""
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / "example-fixed.out").exists():
        return

    def start(name: str, command: list[str], settings: dict[str, str]) -> subprocess.Popen[str]:
        recorder = [str(WARPTRACE), "record", "-o", f"{name}.wtr", "--"] * (name != "profiled")
        environment = os.environ | settings | {"ORDINARY_TURNS": "1"}
        pipe = subprocess.PIPE
        return subprocess.Popen(
            recorder + command,
            cwd=folder,
            env=environment,
            text=True,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
        )

    cases = _cases(folder)
    waiting = {
        name: start(name, command, settings)
        for name, (command, settings) in cases.items()
        if command[0] == sys.executable
    }
    for process in waiting.values():
        assert process.stdout and process.stdout.readline() == "ready\n"
    for name, case in cases.items():
        process = waiting.get(name) or start(name, *case)
        out, err = process.communicate("\n", timeout=TIMEOUT_S)
        (folder / f"{name}.err").write_text(err)
        (folder / f"{name}.out").write_text(out)
