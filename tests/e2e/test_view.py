"""The viewer's server and the HTML file, without a browser."""

import os
import socket
from pathlib import Path

import pytest

from support.places import ROOT
from support.viewer import Client

TRACE = ROOT / "tests" / "fixtures" / "concurrent.sqlite.gz"


@pytest.fixture
def viewer(warptrace):
    return Client(warptrace.start("view", "--no-open", TRACE))


def test_it_listens_on_loopback_only(viewer):
    tables = [Path("/proc/net", name) for name in ["tcp", "tcp6"]]
    rows = [row.split() for table in tables if table.exists() for row in table.open()]
    listening = [row[1] for row in rows if row[3] == "0A"]
    port = f":{viewer.url.port:04X}"
    assert [address for address in listening if address.endswith(port)] == ["0100007F" + port]


def test_nothing_without_the_token(viewer, warptrace):
    other = Client(warptrace.start("view", "--no-open", TRACE))
    for path in ["/", "/outline", viewer.url.path[:-2] + "/", other.url.path]:
        assert viewer.get(path)[0] == 403
    assert viewer.get("")[0] == 200


@pytest.mark.parametrize(
    "host", ["example.test", "localhost.example.test", "127.0.0.1.test:80", ""]
)
def test_a_foreign_host_header_is_refused(viewer, host):
    assert viewer.get("outline", Host=host)[0] == 403
    assert viewer.get("outline", Host="localhost:9")[0] == 200  # a forwarded port


def test_no_file_is_served(viewer, warptrace):
    (warptrace.folder / "secret").write_text("secret")
    for path in ["secret", "../secret", f"..{warptrace.folder}/secret", "%2e%2e/secret"]:
        assert viewer.get(path)[0] == 404


def test_bad_queries_get_400_and_the_server_goes_on(viewer):
    for query in [
        "picture",
        "picture?from=0&to=1&step=0&lanes=0",
        "picture?from=5&to=1&step=1&lanes=0",
        "picture?from=0&to=9999999999&step=1&lanes=0",
        "picture?from=0&to=99999999999999999999&step=1&lanes=0",
        "picture?from=0&to=9&step=1&lanes=9999",
        "picture?from=%zz&to=9&step=1&lanes=-1",
        "details?lane=0&index=0",
        "details?lane=2&index=4294967295",
        "search?text=a&start=x",
        "totals?from=1&to=1",
        "totals?from=1&to=2&measures=nothing",
        "live?from=1&to=2&device=x",
        "value?lane=2&index=0",
        "count?text=a&lane=0&index=0",
    ]:
        assert viewer.get(query)[0] == 400, query
    with socket.create_connection(("127.0.0.1", viewer.url.port)) as raw:
        raw.sendall(b"\x00\x01 nonsense\r\n\r\n")
        assert raw.recv(12) == b"HTTP/1.1 400"
    most = 4 * 10**18
    assert viewer.get(f"picture?from={-most}&to={most}&step={most}&lanes=0,1,2")[0] == 200
    assert viewer.get("count?text=SPIN") == (200, b'{"count":3}\n')


def test_over_ssh_it_prints_how_to_forward_the_port(warptrace):
    warptrace.environment |= {"SSH_CONNECTION": "a", "DISPLAY": ":0", "BROWSER": ""}
    viewer = Client(warptrace.start("view", TRACE))
    port = viewer.url.port
    assert f"ssh -N -L {port}:127.0.0.1:{port} " in viewer.process.stderr.readline()


def test_it_opens_the_users_browser(warptrace):
    opened = warptrace.folder / "opened"
    os.mkfifo(opened)
    browser = warptrace.folder / "browser"
    browser.write_text('#!/bin/sh\necho "$1" > opened\n')
    browser.chmod(0o755)
    warptrace.environment["BROWSER"] = str(browser)
    viewer = Client(warptrace.start("view", TRACE))
    assert opened.read_text().strip() == viewer.url.geturl()


def test_a_taken_port_and_a_bad_file_say_so(viewer, warptrace):
    taken = warptrace.run("view", "--port", viewer.url.port, TRACE)
    assert (taken.returncode, "another port" in taken.stderr) == (2, True)
    missing = warptrace.run("view", "absent.wtr")
    assert (missing.returncode, missing.stdout, "absent.wtr" in missing.stderr) == (2, "", True)


def test_html_never_overwrites_its_input(warptrace):
    copy = warptrace.folder / "trace"
    copy.write_bytes(TRACE.read_bytes())
    assert warptrace.run("report", copy, "--html", "trace").returncode == 2
    assert copy.read_bytes() == TRACE.read_bytes()


def test_a_comparison_needs_two_traces_with_work(warptrace):
    one = warptrace.run("view", "--diff", "--no-open", TRACE)
    assert (one.returncode, "view --diff BEFORE AFTER" in one.stderr) == (2, True)
    empty = warptrace.run("view", "--diff", "--no-open", "--to", "1us", TRACE, TRACE)
    assert (empty.returncode, "no GPU work to compare" in empty.stderr) == (2, True)


def test_diff_says_the_same_with_a_page_and_keeps_its_inputs(warptrace):
    copy = warptrace.folder / "trace"
    copy.write_bytes(TRACE.read_bytes())
    words = [
        "diff",
        TRACE,
        ROOT / "tests" / "fixtures" / "one-stream.sqlite.gz",
        "--fail-above",
        "5%",
    ]
    plain, with_page = warptrace.run(*words), warptrace.run(*words, "--html", "page.html")
    assert (with_page.returncode, with_page.stdout) == (1, plain.stdout)
    assert (warptrace.folder / "page.html").read_text().startswith("<!doctype html>")
    assert warptrace.run("diff", TRACE, copy, "--html", "trace").returncode == 2
    assert copy.read_bytes() == TRACE.read_bytes()
