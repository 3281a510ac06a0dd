"""Models and data for the ordinary PyTorch programs."""

import numpy as np
import torch
import torch._dynamo  # optimizers import it, which is slow: better before the turn
from torch import nn


def mlp(width, depth):
    layers = [nn.Sequential(nn.Linear(width, width), nn.GELU()) for _ in range(depth)]
    return nn.Sequential(*layers, nn.Linear(width, 16))


class LanguageModel(nn.Module):
    def __init__(self, width, depth, vocabulary=8192):
        super().__init__()
        self.embedding = nn.Embedding(vocabulary, width)
        self.layers = nn.ModuleList(
            nn.TransformerEncoderLayer(width, width // 64, 4 * width, 0.0, batch_first=True)
            for _ in range(depth)
        )
        self.head = nn.Linear(width, vocabulary)

    def forward(self, tokens):
        hidden = self.embedding(tokens)
        for layer in self.layers:
            hidden = layer(hidden)  # planted, in torch_fp32
        return nn.functional.cross_entropy(self.head(hidden).flatten(0, 1), tokens.flatten())


def language_model(width, depth):
    with torch.device("cuda"):
        model = LanguageModel(width, depth).bfloat16()
    return model, torch.optim.AdamW(model.parameters(), 1e-4, fused=True)


def tokens(batch, length):
    return torch.randint(8192, (batch, length), device="cuda")


def update(optimizer, loss):
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()


class Spectra(torch.utils.data.Dataset):
    """Each item is computed from a waveform when it is asked for."""

    def __init__(self, count, width):
        self.count, self.width = count, width

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        waveform = np.random.default_rng(index).standard_normal(16 * self.width)  # planted
        spectrum = np.abs(np.fft.rfft(waveform))[: self.width]  # planted
        return torch.from_numpy(np.log1p(spectrum).astype(np.float32)), index % 16
