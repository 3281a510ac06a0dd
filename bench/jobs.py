"""Jobs of many ranks, whose collectives are matched. docs/performance.md has the method."""

import json
import subprocess
import tempfile
from pathlib import Path

from reading import race, report
from results import Results
from support.places import BUILD, WARPTRACE

SLOW_RANK = 5


def make_job(folder: Path, ranks: int, events: int) -> Path:
    folder.mkdir()
    subprocess.run(
        [BUILD / "bin" / "make-job", folder, *map(str, [ranks, events, SLOW_RANK])], check=True
    )
    return folder


def require_slow_rank(path: Path) -> None:
    findings = json.loads(subprocess.check_output(report(path)))["findings"]
    if ("straggler", SLOW_RANK) not in [(row["id"], row["evidence"]["rank"]) for row in findings]:
        raise RuntimeError(f"the slow rank of {path.name} was not found")


def jobs(results: Results, rounds: int | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        large = make_job(folder / "large", 128, 1_000_000)
        require_slow_rank(large)
        print("Ranks of 1,000,000 events, with collectives")
        one, every = race(
            {"1 rank": report(large / "0.wtr"), "128 ranks": report(large)}, rounds or 1
        )
        results.at_most(
            "128 matched ranks: memory over one's", every.peak_bytes / one.peak_bytes, 2
        )

        few, many = (make_job(folder / str(ranks), ranks, 20_000) for ranks in (128, 1024))
        for job in (few, many):
            subprocess.run(
                [WARPTRACE, "export", job, "-o", f"{job}.wtr"], check=True, capture_output=True
            )
        for form, suffix in [("files", ""), ("one file", ".wtr")]:
            paths = [Path(f"{job}{suffix}") for job in (few, many)]
            require_slow_rank(paths[1])
            print(f"Ranks of 20,000 events, in {form}")
            small, big = race({f"{path.stem} ranks": report(path) for path in paths}, rounds or 1)
            results.at_most(
                f"1,024 ranks in {form}: time over 128's", big.seconds / small.seconds, 10
            )
