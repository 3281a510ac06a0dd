"""A language model generates token by token, without graphs."""

import torch
import transformers
from timing import FIXED, Stopwatch, wait_for_turn

llama = transformers.LlamaForCausalLM
wait_for_turn()
config = transformers.LlamaConfig(
    hidden_size=1024, intermediate_size=4096, num_hidden_layers=6, num_attention_heads=16
)
with torch.device("cuda"):
    model = llama(config).bfloat16().eval()
torch.backends.cuda.enable_cudnn_sdp(False)  # it would build a plan for each length
stopwatch = Stopwatch(torch.cuda.synchronize)


def count_token(_tokens, scores):
    stopwatch.begin_step()
    return scores


model.generate(  # planted
    torch.randint(3, 1000, (4, 32), device="cuda"),
    min_new_tokens=120,
    max_new_tokens=120,
    do_sample=False,
    pad_token_id=0,
    logits_processor=[count_token],
    cache_implementation="static" if FIXED else None,
)
stopwatch.stop()
