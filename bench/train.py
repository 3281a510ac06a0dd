"""A transformer training loop: train.py small|large [none|with_stack].

`small` is bound by launches and `large` by the GPU. It prints the loop's seconds.
"""

import sys
import time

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
    """It starts anew for each turn, since all of them would take minutes to put together."""

    def loop() -> float:
        with torch.profiler.profile(with_stack=True):
            training.run(1)
            return training.run(training.steps)

    turns.take_turns(loop)


def main(size: str, tool: str = "none") -> None:
    training = Training(size)
    training.run(WARM_UP_STEPS)
    {"none": train, "with_stack": under_torch_profiler}[tool](training)


if __name__ == "__main__":
    main(*sys.argv[1:])
