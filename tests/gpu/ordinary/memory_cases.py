"""Ways to use and to exhaust a GPU's memory: memory_cases.py CASE. Sizes follow the GPU's."""

import collections
import contextlib
import json
import subprocess
import sys

import torch
from models import language_model, mlp, tokens, update
from timing import wait_for_turn

GIB = 1 << 30


def capacity():
    return torch.cuda.get_device_properties(0).total_memory


def block(size):
    return torch.zeros(int(size), dtype=torch.uint8, device="cuda")


def train(steps, after_step=lambda: None):
    model, optimizer = language_model(1024, 4)
    for _ in range(steps):
        update(optimizer, model(tokens(16, 512)))
        after_step()
    return model, optimizer


def tell_what_pytorch_knows():
    stats, snapshot = torch.cuda.memory_stats(), torch.cuda.memory._snapshot()
    known = {key: stats[f"allocated_bytes.all.{key}"] for key in ("current", "peak")}
    known["reserved"] = stats["reserved_bytes.all.current"]
    known["allocations"] = [
        (entry["addr"], [(frame["filename"], frame["line"]) for frame in entry["frames"]])
        for entry in snapshot["device_traces"][0]
        if entry["action"] == "alloc"
    ]
    known["blocks"] = [
        (one["address"], one["size"])
        for segment in snapshot["segments"]
        for one in segment["blocks"]
        if one["state"] == "active_allocated"
    ]
    print(json.dumps(known))


def exact():
    torch.cuda.memory._record_memory_history(stacks="python")
    kept = train(8)
    block(GIB)
    torch.cuda.empty_cache()
    kept += train(4)
    tell_what_pytorch_knows()
    return kept


def exact_graphs():
    torch.cuda.memory._record_memory_history(stacks="python")
    model = mlp(2048, 6).cuda()
    optimizer = torch.optim.SGD(model.parameters(), 1e-4)
    inputs = torch.randn(8192, 2048, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        update(optimizer, model(inputs).sum())
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        loss = model(inputs).sum()
        loss.backward()
        optimizer.step()
    for _ in range(20):
        graph.replay()
    tell_what_pytorch_knows()
    return model, inputs, loss, graph


def leak():
    model = mlp(4096, 4).cuda().bfloat16()
    optimizer = torch.optim.AdamW(model.parameters())
    seen = []
    while True:
        inputs = torch.randn(65536, 4096, device="cuda", dtype=torch.bfloat16)  # leak
        update(optimizer, model(inputs).mean())
        seen.append(inputs)


def leak_in_cache():
    block(0.4 * capacity())
    model, optimizer = language_model(1024, 4)
    features = []
    for _ in range(60):
        batch = tokens(16, 512)
        update(optimizer, model(batch))
        with torch.no_grad():
            features.append(model.embedding(batch).float())  # leak_in_cache


def small_leak():
    model, optimizer = language_model(1024, 4)
    losses = []
    for _ in range(60):
        loss = model(tokens(16, 512))
        update(optimizer, loss)
        losses.append(loss.detach())


def full_cache():
    recent = collections.deque(maxlen=25)
    train(60, lambda: recent.append(block(GIB / 8)))


def generate():
    import transformers  # only here, since it is slow to import

    config = transformers.LlamaConfig(
        hidden_size=2048, intermediate_size=4096, num_hidden_layers=6, num_attention_heads=16
    )
    with torch.device("cuda"):
        model = transformers.LlamaForCausalLM(config).bfloat16().eval()
    torch.backends.cuda.enable_cudnn_sdp(False)  # it would build a plan for each length
    prompt = torch.randint(3, 1000, (16, 32), device="cuda")
    model.generate(prompt, min_new_tokens=150, max_new_tokens=150, pad_token_id=0)


def retries():
    """Each step is a little longer, so no cached block fits, and the cache soon fills the GPU."""
    weights = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
    for step in range(60):
        rows = 200_000 + 1024 * step
        (torch.zeros(rows, 4096, device="cuda", dtype=torch.bfloat16) @ weights).relu()  # retries


def concatenated():
    model = mlp(4096, 4).cuda().bfloat16()[:-1]
    results = torch.empty(0, 4096, device="cuda", dtype=torch.bfloat16)
    with torch.no_grad():
        for _ in range(60):
            outputs = model(torch.randn(8192, 4096, device="cuda", dtype=torch.bfloat16))
            results = torch.cat([results, outputs])  # concatenated


def fragmentation():
    size = capacity() // 100 // (20 << 20) * (20 << 20)
    large = [block(10 * size) for _ in range(9)]
    del large
    pieces = [block(size) for _ in range(90)]
    del pieces[::2]
    block(20 * size)  # fragmentation


def large_batch():
    model, optimizer = language_model(1024, 24)
    update(optimizer, model(tokens(capacity() // (128 << 20), 512)))


def large_toy():
    model = mlp(4096, 24).cuda()
    inputs = torch.randn(capacity() // 4096 // 4 // 30, 4096, device="cuda")
    model(inputs).sum().backward()  # large_toy


def large_in_backward():
    weights = torch.zeros(int(0.15 * capacity()), device="cuda", requires_grad=True)
    weights[:1000].square().sum().backward()


def large_optimizer():
    with torch.device("cuda"):
        model = mlp(16384, int(capacity() * 0.3 / GIB))
    update(torch.optim.AdamW(model.parameters()), model(torch.randn(8, 16384, device="cuda")).sum())


def large_model():
    layers = []
    while True:
        layers.append(torch.nn.Linear(16384, 16384, device="cuda"))
        layers.append(torch.nn.LayerNorm(16384, device="cuda"))


def other_process():
    holds = "import sys, cupy; held = cupy.cuda.alloc(int(sys.argv[1])); print(flush=True); input()"
    with subprocess.Popen(
        [
            "env",
            "-u",
            "CUDA_INJECTION64_PATH",
            sys.executable,
            "-c",
            holds,
            str(capacity() // 4 * 3),
        ],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as other:
        other.stdout.readline()
        train(100)
        try:
            block(capacity() / 3)  # other_process
        finally:
            other.communicate(b"\n")


def limited():
    torch.cuda.set_per_process_memory_fraction(0.1)
    train(5)
    block(capacity() / 8)  # limited


def recovered():
    with contextlib.suppress(torch.OutOfMemoryError):
        block(2 * capacity())
    train(20)


def profiled():
    model, optimizer = train(3)
    kept = []
    with torch.profiler.profile(profile_memory=True, with_stack=True) as profile:
        for _ in range(12):
            update(optimizer, model(tokens(16, 512)))
            kept.append(block(GIB / 4))
            torch.cuda.synchronize()
    profile.export_chrome_trace("profiled.json.gz")
    print(json.dumps({"current": torch.cuda.memory_allocated()}))


wait_for_turn()
result = globals()[sys.argv[1]]()
