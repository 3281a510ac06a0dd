"""Trains a small classifier on photos, which it makes up so that nothing has to be downloaded."""

import io

import numpy as np
import torch
from PIL import Image
from torch import nn


def make_photo(seed: int) -> bytes:
    pixels = np.random.default_rng(seed).integers(256, size=(60, 80, 3), dtype=np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels).resize((640, 480)).save(file, "JPEG")
    return file.getvalue()


class Photos(torch.utils.data.Dataset):
    def __init__(self, count: int) -> None:
        self.count = count
        self.files = [make_photo(seed) for seed in range(10)]

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        label = index % len(self.files)
        photo = Image.open(io.BytesIO(self.files[label])).resize((224, 224))
        return torch.from_numpy(np.array(photo)).permute(2, 0, 1), label


def make_model() -> nn.Module:
    layers: list[nn.Module] = [nn.Conv2d(3, 256, 4, stride=2)]
    for _ in range(8):
        layers += [nn.Conv2d(256, 256, 3, padding=1), nn.BatchNorm2d(256), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, 10))


def main() -> None:
    loader = torch.utils.data.DataLoader(Photos(32 * 60), 32, num_workers=0, pin_memory=True)
    model = make_model().cuda()
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4)
    for photos, labels in loader:
        scores = model(photos.cuda(non_blocking=True) / 255)
        loss = nn.functional.cross_entropy(scores, labels.cuda(non_blocking=True))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    print(f"loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
