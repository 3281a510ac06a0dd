"""The norm of each gradient is read back in every step."""

import torch
from lightning_common import Classifier, fit
from timing import FIXED, wait_for_turn


class Watched(Classifier):
    def on_after_backward(self):
        norms = (parameter.grad.norm() for parameter in self.parameters())
        self.norms = [norm if FIXED else norm.item() for norm in norms]  # planted


wait_for_turn()
batch = torch.randn(1024, 1536, device="cuda"), torch.randint(16, (1024,), device="cuda")
fit(Watched(1536, 32), torch.utils.data.DataLoader([batch] * 80, None))
