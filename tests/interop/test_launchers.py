"""The commands of docs/ranks.md, under the launchers that it names."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from support.live_jobs import wait_for
from support.places import ROOT, WARPTRACE
from support.slurm import LOOPBACK_UP, Slurm
from support.standins import APP

MPIRUN = (
    "mpirun.openmpi --allow-run-as-root --oversubscribe -n 3 --host localhost:3"
    " --mca oob_tcp_if_include lo --mca plm_rsh_agent false"
)
# Rank 2 computes for longest. With an argument, it then stays away from a collective.
TRAIN = f"""#!/bin/sh
rank=${{RANK:-${{OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}}}}
[ $rank = 2 ] && work=30 wait=2 || work=10 wait=22
reduce=nccl:AllReduce:9:4096\\ launch:ncclDevKernel_AllReduce:1
[ $rank = 2 ] || last=$reduce:1000s
exec {APP} init nccl-join:9:$rank:3 repeat:12 launch:layer:1:${{work}}ms $reduce:${{wait}}ms done \\
  sync ${{1:+$last sleep:600s}}
"""


@pytest.fixture
def warptrace(warptrace):
    train = warptrace.folder / "train"
    train.write_text(TRAIN)
    train.chmod(0o755)
    warptrace.environment["PATH"] = f"{WARPTRACE.parent}:{warptrace.environment['PATH']}"
    return warptrace


@pytest.fixture
def slurm(warptrace):
    cluster = Slurm(warptrace.folder, warptrace.environment)
    yield cluster
    cluster.close()


def shell(warptrace, line):
    subprocess.run(
        line, shell=True, cwd=warptrace.folder, env=warptrace.environment, check=True, timeout=180
    )


def expect_late_rank(warptrace, pattern):
    report = warptrace.report(*warptrace.folder.glob(pattern))
    first = report["findings"][0]
    assert (first["id"], first["evidence"]["rank"]) == ("straggler", 2)
    assert ([rank["rank"] for rank in report["ranks"]], report["warnings"]) == ([0, 1, 2], [])


def test_mpirun(warptrace):
    shell(warptrace, f"{MPIRUN} warptrace record -q -o run-%h-%r.wtr -- ./train")
    expect_late_rank(warptrace, "run-*.wtr")


def await_hang(warptrace, take_snapshots):
    def has_all_ranks():
        result = warptrace.run("report", "--json", *(f"run-{rank}.wtr" for rank in range(3)))
        return result.returncode == 0 and len(json.loads(result.stdout)["ranks"]) == 3

    def failure():
        if take_snapshots().returncode != 0:
            return None
        result = warptrace.run("report", "--json", *warptrace.folder.glob("stuck-*.wtr"))
        found = json.loads(result.stdout)["failure"]
        return (
            found
            and found["collective"]
            and len(found["collective"]["waiting_ranks"]) == 2
            and found
        )

    wait_for(has_all_ranks, "all ranks")
    found = wait_for(failure, "a hang")
    assert (found["id"], found["rank"]) == ("collective-hang", 2)
    assert found["collective"]["waiting_ranks"] == [0, 1]


def test_a_hang_under_mpirun(warptrace):
    options = {"cwd": warptrace.folder, "env": warptrace.environment}
    record = f"{MPIRUN} warptrace record -q --keep 60s -o run-%r.wtr -- ./train hang"
    job = subprocess.Popen(record.split(), **options)
    try:
        snapshot = f"{MPIRUN} warptrace snapshot -o stuck-%r.wtr"
        await_hang(warptrace, lambda: subprocess.run(snapshot.split(), timeout=180, **options))
    finally:
        job.terminate()
        job.wait()


def submit(slurm, line):
    (slurm.folder / "job.sh").write_text(f"#!/bin/bash\n#SBATCH --ntasks=3\n{line}\n")
    result = slurm.run("sbatch --parsable job.sh")
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.mark.full
def test_slurm(warptrace, slurm):
    submit(slurm, "mkdir -p traces\nsrun warptrace record -q -o traces/%r.wtr -- ./train")
    slurm.await_empty_queue()
    expect_late_rank(warptrace, "traces")


@pytest.mark.full
def test_the_batch_recipe(warptrace, slurm):
    script = ROOT / "examples/recipes/batch_job.sh"
    job = slurm.run(f"sbatch --parsable --ntasks=3 {script} ./train").stdout.strip()
    slurm.await_empty_queue()
    assert "straggler" in (warptrace.folder / f"slurm-{job}.out").read_text()
    assert "straggler" in (warptrace.folder / f"traces-{job}.html").read_text()


@pytest.mark.full
def test_a_hang_under_slurm(warptrace, slurm):
    job = submit(slurm, "srun warptrace record -q --keep 60s -o run-%r.wtr -- ./train hang")
    snapshot = f"srun --overlap --jobid {job} --ntasks 3 warptrace snapshot -o stuck-%r.wtr"
    await_hang(warptrace, lambda: slurm.run(snapshot))


@pytest.mark.full
@pytest.mark.parametrize(
    "line",
    [
        "warptrace record -q -o run.wtr -- {torchrun} ./train",
        "{torchrun} warptrace record -q -o run-%r.wtr -- ./train",
    ],
)
def test_torchrun(warptrace, line):
    python = Path(os.environ["WARPTRACE_TEST_TORCH_PYTHONS"].split(":")[-1])
    # Its store would listen on every interface.
    torchrun = (
        f"{python} -m torch.distributed.run --nproc-per-node 3 --master-addr 127.0.0.1 --no-python"
    )
    shell(warptrace, f"unshare --net sh -c '{LOOPBACK_UP} && {line.format(torchrun=torchrun)}'")
    expect_late_rank(warptrace, "run*.wtr")
