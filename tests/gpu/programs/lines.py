"""Training whose kernels must each come back to their own line. Lines to be named say so."""

import sys

import torch


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.first = torch.nn.Linear(512, 512)
        self.second = torch.nn.Linear(512, 512)

    def forward(self, inputs):
        hidden = self.first(inputs)  # first
        hidden = hidden.sin()
        return self.second(hidden)  # second


def compiled():
    model = torch.compile(Model().cuda())
    for _ in range(10):
        model(torch.randn(512, 512, device="cuda")).sum().backward()


def two_losses():
    """Half way, the backward pass changes to another model that runs the very same kernels."""
    one, other = (torch.nn.Linear(64, 64).cuda() for _ in range(2))
    inputs = torch.randn(64, 64, device="cuda")
    for step in range(3000):
        early = one(inputs).sin().sum()  # early
        late = other(inputs).sin().sum()  # late
        (early if step < 1000 else late).backward()


{"compiled": compiled, "two_losses": two_losses}[sys.argv[1]]()
torch.cuda.synchronize()
