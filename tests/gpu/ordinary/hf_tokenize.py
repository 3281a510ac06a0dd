"""The Trainer's main thread tokenizes each text as it is needed."""

import zlib

import torch
from hf_common import train
from timing import FIXED, wait_for_turn


class Texts(torch.utils.data.Dataset):
    def __len__(self):
        return 64 * 60

    def __getitem__(self, index):
        text = " ".join(f"Word{index * place % 977}" for place in range(2048))  # planted
        words = text.lower().split()
        tokens = [zlib.crc32(word.encode()) % 8192 for word in words]  # planted
        return {"input_ids": torch.tensor(tokens[:384]), "labels": index % 2}


wait_for_turn()
train(Texts(), save_strategy="no", dataloader_num_workers=8 if FIXED else 0)
