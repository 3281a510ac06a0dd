"""A real promtool, and a real Prometheus that scrapes us."""

import json
import socket
import subprocess
import time
import urllib.parse
import urllib.request

import pytest

from support.places import ROOT

pytestmark = pytest.mark.full

TOOLS = ROOT / "build" / "prometheus" / "usr" / "bin"
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def start_monitor(warptrace):
    warptrace.environment["STANDIN_GPUS"] = "90,90"
    return warptrace.start("monitor", "--prometheus", "0").stderr.readline().split()[-1]


def test_promtool_finds_no_fault(warptrace):
    url = start_monitor(warptrace)
    while b"sm_activity_ratio{" not in (page := OPENER.open(url).read()):
        time.sleep(0.05)
    subprocess.run([TOOLS / "promtool", "check", "metrics"], input=page, check=True)


def test_each_query_of_the_dashboard_has_an_answer(warptrace):
    target = urllib.parse.urlsplit(start_monitor(warptrace)).netloc
    job = {"job_name": "gpus", "scrape_interval": "1s", "static_configs": [{"targets": [target]}]}
    (warptrace.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data"]
    command = [TOOLS / "prometheus", *flags, f"--web.listen-address={address}"]
    server = subprocess.Popen(command, cwd=warptrace.folder)

    def has_answer(query):
        query = urllib.parse.quote(query.replace("$instance", ".*"))
        try:
            answer = json.load(OPENER.open(f"http://{address}/api/v1/query?query={query}"))
        except OSError:
            return False
        return bool(answer["data"]["result"])

    dashboard = json.loads((ROOT / "data" / "monitoring" / "grafana-dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    deadline = time.monotonic() + 60
    try:
        while queries := [query for query in queries if not has_answer(query)]:
            assert time.monotonic() < deadline, queries
            time.sleep(0.2)
    finally:
        server.terminate()
        server.wait()
