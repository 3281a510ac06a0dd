"""Fuzzes each reader from seeds of its format. Corpora and findings stay in build/fuzz/."""

import ctypes
import os
import shutil
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from support.foreign_traces import WRITERS
from support.machines import dll, elf, opening
from support.places import ROOT, WARPTRACE
from support.smi_logs import LOGS

FOLDER = ROOT / "build" / "fuzz"


def payloads(recording):
    zstd = ctypes.CDLL("libzstd.so.1")
    data = recording.read_bytes()[16:]
    while data:
        stored, size = struct.unpack_from("<II", data, 8)
        payload = ctypes.create_string_buffer(size)
        zstd.ZSTD_decompress(payload, ctypes.c_size_t(size), data[64:], ctypes.c_size_t(stored))
        yield payload.raw
        data = data[64 + stored :]


def corpus(name):
    folder = FOLDER / "corpus" / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def plant_seeds():
    for recording in (ROOT / "tests" / "fixtures").glob("format-*.wtr"):
        shutil.copy(recording, corpus("wtr"))
    for facts in (ROOT / "tests" / "fixtures").rglob("*facts*.json"):
        shutil.copy(facts, corpus("setup"))
    for log in (ROOT / "tests" / "fixtures" / "logs").iterdir():
        shutil.copy(log, corpus("smi"))
    elf(corpus("setup") / "versions", source=opening("libcublas.so.12"), symbol_version="V1")
    (corpus("setup") / "pin").write_text(
        "torch[a] (>=2.1,!=2.2.*) ; (os_name == 'nt' or extra == 'b')"
    )
    elf(corpus("setup") / "elf", needs=["libcudart.so.12"], runpath="$ORIGIN", source="int symbol;")
    (corpus("setup") / "dll").write_bytes(dll(["cudart64_12.dll"]))
    for name, write in WRITERS.items():
        seed = corpus(name.removeprefix("old-")) / name
        seed.unlink(missing_ok=True)
        recording = corpus("wtr") / f"{name}.wtr"
        subprocess.run([WARPTRACE, "export", write(seed), "-o", recording], check=True)
    for name, text in LOGS.items():
        (corpus("smi") / name).write_text(text)
    seed = corpus("smi") / "csv"
    subprocess.run([WARPTRACE, "export", seed, "-o", corpus("wtr") / "smi.wtr"], check=True)
    for recording in corpus("wtr").glob("*.wtr"):
        shutil.copy(recording, corpus("pieces"))
        for index, payload in enumerate(payloads(recording)):
            (corpus("payload") / f"{recording.stem}-{index}").write_bytes(payload)


def fuzz(name, seconds):
    fuzzer = (
        FOLDER / "bin" / (f"fuzz-{name}" if name in ("payload", "pieces", "setup") else "fuzz-file")
    )
    options = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={FOLDER}/{name}-"]
    result = subprocess.run(
        [fuzzer, *options, corpus(name)], capture_output=True, text=True, errors="replace"
    )
    lines = result.stderr.splitlines()
    print(f"{name}:", *lines[-1 if result.returncode == 0 else -60 :], sep="\n  ", flush=True)
    return result.returncode == 0


def main(seconds="180", *names):
    plant_seeds()
    names = names or sorted(path.name for path in (FOLDER / "corpus").iterdir())
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return 0 if all(list(pool.map(lambda name: fuzz(name, seconds), names))) else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
