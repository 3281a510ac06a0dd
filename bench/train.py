"""A transformer training loop: train.py small|large [none|torch.profiler|proton].

`small` is bound by launches and `large` by the GPU. It prints the loop's seconds and, under a
profiler of its own, how many kernels that profiler holds.
"""

import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch

import turns

SIZES = {"small": (256, 8, 64, 30), "large": (1024, 32, 512, 10)}
WARM_UP_STEPS = 10


class Training:
    def __init__(self, size: str) -> None:
        width, batch, length, self.steps = SIZES[size]
        layer = torch.nn.TransformerEncoderLayer(width, 8, 4 * width, batch_first=True)
        self.model = torch.nn.TransformerEncoder(layer, 6).cuda().bfloat16()
        self.optimizer = torch.optim.AdamW(self.model.parameters())
        self.data = torch.randn(batch, length, width, device="cuda", dtype=torch.bfloat16)

    def run(self, steps: int) -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(steps):
            with torch.cuda.nvtx.range("step"):
                self.optimizer.zero_grad()
                self.model(self.data).float().square().mean().backward()
                self.optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter() - start


def train(training: Training) -> None:
    def loop() -> float:
        training.run(1)  # another program has had the caches
        return training.run(training.steps)

    turns.take_turns(loop)


def under_torch_profiler(training: Training) -> None:
    """With the GPU half alone, which is its cheapest setting."""
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
        train(training)
    events = profiler.profiler.kineto_results.events()
    on_gpu = torch.autograd.DeviceType.CUDA
    kernels = sum(e.device_type() == on_gpu and not e.name().startswith("Mem") for e in events)
    print(f"kernels {kernels}")


def count_in(node: dict[str, Any]) -> int:
    return int(node["metrics"].get("count", 0)) + sum(map(count_in, node["children"]))


def under_proton(training: Training) -> None:
    from triton import profiler as proton

    with tempfile.TemporaryDirectory() as folder:
        proton.start(f"{folder}/profile")
        train(training)
        proton.finalize()
        tree = json.loads(Path(folder, "profile.hatchet").read_text())
    print(f"kernels {count_in(tree[0])}")


def main(size: str, tool: str = "none") -> None:
    training = Training(size)
    training.run(WARM_UP_STEPS)
    {"none": train, "torch.profiler": under_torch_profiler, "proton": under_proton}[tool](training)


if __name__ == "__main__":
    main(*sys.argv[1:])
