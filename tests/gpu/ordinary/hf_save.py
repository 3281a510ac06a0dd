"""The Trainer saves a checkpoint every 16 steps."""

import torch
from hf_common import train
from timing import FIXED, wait_for_turn

wait_for_turn()
texts = [{"input_ids": ids, "labels": 1} for ids in torch.randint(8192, (64 * 70, 384))]
saving = "no" if FIXED else "steps"
train(texts, save_strategy=saving, save_steps=16, save_total_limit=1)  # planted
