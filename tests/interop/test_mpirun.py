import socket
import subprocess

from support.places import WARPTRACE
from support.standins import APP


def test_each_rank_records_its_own_file(warptrace):
    # Rank 2 computes for longest.
    steps = "init launch:work:1:$((OMPI_COMM_WORLD_RANK + 1))00ms launch:ncclKernel:2:10ms sync"
    launcher = ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-n", "3"]
    launcher += ["--host", "localhost:3", "--mca", "oob_tcp_if_include", "lo"]
    launcher += ["--mca", "plm_rsh_agent", "false"]
    record = [WARPTRACE, "record", "-q", "-o", "run-%h-%r.wtr", "--", "sh", "-c", f"{APP} {steps}"]
    subprocess.run(
        [*launcher, *record],
        cwd=warptrace.folder,
        env=warptrace.environment,
        check=True,
        timeout=120,
    )
    report = warptrace.report(*(f"run-{socket.gethostname()}-{rank}.wtr" for rank in range(3)))
    rows = [(row["rank"], row["kernels"], row["communication_ns"]) for row in report["devices"]]
    assert rows == [(rank, 2, 10**7) for rank in range(3)]
    assert (report["slowest_rank"]["rank"], report["warnings"]) == (2, [])
