"""The programs of tests/gpu/ordinary: what is planted in each, and how to run them all."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support import cuda_programs
from support.places import ROOT, WARPTRACE

FOLDER = ROOT / "tests" / "gpu" / "ordinary"
# A folder in which results are kept, so that they are recorded once and read on any machine.
KEPT = Path(kept).resolve() if (kept := os.environ.get("WARPTRACE_RECORDINGS")) else None
TIMEOUT_S = 150


@dataclass(frozen=True)
class Planted:
    finding: str | None  # None if the program is healthy
    steps: int  # that its loop runs


PROGRAMS = {
    "torch_loader": Planted("host-gaps", 120),
    "torch_workers": Planted("host-gaps", 120),
    "torch_metrics": Planted("small-copies", 120),
    "torch_checkpoint": Planted("periodic-stall", 140),
    "torch_empty_cache": Planted("alloc-in-loop", 60),
    "torch_gc": Planted("host-gaps", 30),
    "torch_pageable": Planted("pageable-copy", 80),
    "torch_rnn": Planted("launch-bound", 300),
    "torch_round_trip": Planted("host-round-trip", 80),
    "torch_synchronize": Planted("host-sync", 100),
    "torch_autotune": Planted("recompilation", 90),
    "torch_backward": Planted("small-grid", 100),
    "torch_graph": Planted("small-grid", 150),
    "torch_fp32": Planted("no-tensor-cores", 30),
    "torch_vocabulary": Planted("no-tensor-cores", 40),
    "torch_nchw": Planted("memory-layout", 30),
    "torch_contiguous": Planted("memory-layout", 80),
    "torch_attention": Planted("unfused-attention", 40),
    "torch_optimizer": Planted("unfused-optimizer", 60),
    "torch_activation": Planted("unfused-elementwise", 50),
    "torch_healthy_science": Planted(None, 60),
    "torch_healthy_epochs": Planted(None, 60),
    "torch_healthy_lengths": Planted(None, 50),
    "compiled_shapes": Planted("recompilation", 200),
    "compiled_small": Planted("launch-bound", 400),
    "compiled_healthy": Planted(None, 60),
    "hf_generate": Planted("launch-bound", 120),
    "hf_tokenize": Planted("host-gaps", 60),
    "hf_save": Planted("periodic-stall", 70),
    "lightning_loader": Planted("host-gaps", 80),
    "lightning_norms": Planted("small-copies", 80),
    "jax_read_loss": Planted("small-copies", 400),
    "jax_shapes": Planted("recompilation", 240),
    "jax_eager": Planted("launch-bound", 600),
    "jax_healthy": Planted(None, 80),
    "cupy_residual": Planted("small-copies", 600),
    "cupy_round_trip": Planted("host-round-trip", 150),
    "cupy_pool": Planted("alloc-in-loop", 120),
    "cupy_formula": Planted("unfused-elementwise", 300),
    "cuda_snapshots": Planted("periodic-stall", 850),
    "cuda_scratch": Planted("alloc-in-loop", 300),
    "cuda_ensemble": Planted("same-stream", 200),
    "cuda_frames": Planted("pageable-copy", 150),
    "cuda_waits": Planted("host-sync", 4000),
}


@dataclass(frozen=True)
class Run:
    program: str
    is_fixed: bool
    is_traced: bool

    def result_in(self, folder: Path) -> Path:
        """A recording, or for an untraced run the time of a step as JSON."""
        version = "fixed" if self.is_fixed else "faulty"
        stem = f"{self.program}-{version}" if PROGRAMS[self.program].finding else self.program
        return folder / f"{stem}.{'wtr' if self.is_traced else 'json'}"


def runs_of(program: str, untraced_too: bool) -> list[Run]:
    if PROGRAMS[program].finding is None:
        return [Run(program, False, True)]
    tracing = [True, False] if untraced_too else [True]
    return [Run(program, fixed, traced) for traced in tracing for fixed in (False, True)]


def _command(run: Run, folder: Path) -> list[str]:
    script = FOLDER / f"{run.program}.py"
    program = (
        [sys.executable, "-B", str(script)]
        if script.exists()
        else [str(cuda_programs.compiled(script.with_suffix(".cu"), "-g"))]
    )
    recorder = [str(WARPTRACE), "record", "-o", str(run.result_in(folder)), "--"]
    return recorder * run.is_traced + program + ["--fixed"] * run.is_fixed


class _Process:
    """A program in Python starts at once and waits for its turn; the others start in theirs."""

    def __init__(self, run: Run, folder: Path, scratch: Path) -> None:
        self.run, self.result, self.scratch = run, run.result_in(folder), scratch
        self.command = _command(run, folder)
        self.output: list[str] = []
        self.process = self._start() if sys.executable in self.command else None
        if self.process and self._read_until(self.process, "ready"):
            os.killpg(self.process.pid, signal.SIGSTOP)  # or its recorder would sample the GPU

    def _start(self) -> subprocess.Popen[str]:
        settings = {"ORDINARY_TURNS": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        return subprocess.Popen(
            self.command,
            cwd=tempfile.mkdtemp(dir=self.scratch),
            env=os.environ | settings,
            text=True,
            start_new_session=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def _read_until(self, process: subprocess.Popen[str], pattern: str) -> re.Match[str] | None:
        watchdog = threading.Timer(TIMEOUT_S, process.terminate)
        watchdog.start()
        try:
            for line in process.stdout or []:
                self.output.append(line)
                if match := re.fullmatch(pattern, line.strip()):
                    return match
            return None
        finally:
            watchdog.cancel()

    def take_turn(self) -> None:
        self.process = self.process or self._start()
        if self.process.stdin and self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGCONT)
            print(file=self.process.stdin, flush=True)
        step = self._read_until(self.process, r"step_ms (\S+)")
        if step and not self.run.is_traced:
            self.result.write_text(json.dumps({"step_ms": float(step[1])}))

    def finish(self) -> str | None:
        """What went wrong, if anything."""
        assert self.process
        self.output.append(self.process.communicate(timeout=TIMEOUT_S)[0])
        if self.process.returncode == 0:
            return None
        self.result.unlink(missing_ok=True)
        return f"{self.result.name}: {''.join(self.output)[-1500:]}"


def run_missing(runs: list[Run], folder: Path) -> list[str]:
    """Makes the results that `folder` lacks, one program on the GPU at a time. Returns failures."""
    missing = [run for run in runs if not run.result_in(folder).exists()]
    folder.mkdir(parents=True, exist_ok=True)
    cores = os.cpu_count() or 1
    failures: list[str] = []
    with ThreadPoolExecutor(2 * cores) as pool:
        # One after the other, since several runs share each executable.
        for run in missing:
            _command(run, folder)
        for first in range(0, len(missing), 2 * cores):
            with tempfile.TemporaryDirectory() as scratch:
                batch = missing[first : first + 2 * cores]
                processes = list(pool.map(lambda run: _Process(run, folder, Path(scratch)), batch))
                for process in processes:
                    process.take_turn()
                failures += filter(None, pool.map(_Process.finish, processes))
    return failures
