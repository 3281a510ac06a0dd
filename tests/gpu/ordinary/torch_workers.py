"""The DataLoader has too few workers for what each item costs."""

import torch
from models import Spectra, mlp, update
from timing import FIXED, timed, wait_for_turn

wait_for_turn()
loader = torch.utils.data.DataLoader(Spectra(32 * 120, 4096), 32, num_workers=12 if FIXED else 2)
model = mlp(4096, 8).cuda()
optimizer = torch.optim.AdamW(model.parameters(), fused=True)
for inputs, labels in timed(loader, torch.cuda.synchronize):
    update(optimizer, torch.nn.functional.cross_entropy(model(inputs.cuda()), labels.cuda()))
