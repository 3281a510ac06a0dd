"""Logs of nvidia-smi and its like, as people make them."""

import csv
import io
import json
import re

import pytest

from support import smi_logs
from support.places import CASES, ROOT
from support.smi_logs import LOGS, VALUES

COLUMNS = ["gpu", "util_pct", "mem_used_mib", "temp_c", "power_w"]


def export(warptrace, log, *options):
    if isinstance(log, str | bytes):
        (warptrace.folder / "log").write_bytes(log.encode() if isinstance(log, str) else log)
        log = "log"
    result = warptrace.run("export", log, "--format=csv", "--table=samples", "-o-", *options)
    assert result.returncode == 0, result.stderr
    return list(csv.DictReader(io.StringIO(result.stdout))), result.stderr


def values(rows):
    return [tuple(float(row[key]) if row[key] else None for key in COLUMNS) for row in rows]


def real_logs():
    index = CASES / "smi" / "expected.json"
    if not index.exists():
        return [pytest.param(None, None, marks=pytest.mark.skip(reason="set WARPTRACE_CASES"))]
    entries = json.loads(index.read_text()).items()
    return [pytest.param(index.parent / name, expected, id=name) for name, expected in entries]


@pytest.mark.parametrize(("path", "expected"), real_logs())
def test_other_peoples_logs(warptrace, path, expected):
    options = ["--fields", expected["fields"]] if "fields" in expected else []
    if options:
        assert "--fields" in warptrace.run("report", path).stderr
    rows, _ = export(warptrace, path, *options)
    assert (len({row["gpu"] for row in rows}), len(rows)) == (expected["gpus"], expected["samples"])
    first = {key: float(rows[0][key]) if rows[0][key] else None for key in expected["first"]}
    assert first == expected["first"]


@pytest.mark.parametrize("path", sorted(CASES.glob("known/smi/*")), ids=lambda path: path.name)
def test_clean_logs_read_cleanly(warptrace, path):
    report = warptrace.report(path)
    assert {warning["id"] for warning in report["warnings"]} <= {"spread-times"}
    assert [gpu["samples"] > 1 for gpu in report["telemetry"]] == [True]


SAVED = {
    "clean": str.encode,
    "powershell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "prompts": lambda text: f"PS C:\\> nvidia-smi\n{text}^C\nuser@box:~$ \n".encode(),
    "web": lambda text: text.replace("+-", "±").replace("  ", "\u00a0 ").encode(),
}


@pytest.mark.parametrize("way", SAVED)
@pytest.mark.parametrize("name", LOGS)
def test_however_it_was_saved(warptrace, name, way):
    rows, said = export(warptrace, SAVED[way](LOGS[name]))
    assert values(rows) == VALUES
    assert rows[2]["time"] == ("" if name == "dmon" else "2021-10-16T") + "11:05:02.000"
    assert ("The first is line 1: PS" in said) if way == "prompts" else said == ""


@pytest.mark.parametrize("name", LOGS)
def test_a_cut_number_is_never_a_smaller_one(warptrace, name):
    text = LOGS[name]
    last_round = text.rindex("11:05:02")
    for cut in re.finditer(r"\d(?=\d)", text[last_round:]):
        for tail in ["", "^C\n"]:
            rows, _ = export(warptrace, text[: last_round + cut.end()] + tail)
            for got, right in zip(values(rows), VALUES, strict=False):
                assert all(a in (None, b) for a, b in zip(got, right, strict=True)), cut


def test_runs_of_different_kinds_in_one_file(warptrace):
    cut_row = "2021/10/16 11:05:03.000, 0, 9"
    other = "index, temperature.gpu\n0, 50\n"
    rows, _ = export(warptrace, "".join(LOGS.values()) + LOGS["csv"] + cut_row + other)
    assert values(rows) == VALUES * (len(LOGS) + 1) + [(0, None, None, 50, None)]


def test_a_spreadsheet_with_semicolons_and_decimal_commas(warptrace):
    text = LOGS["csv"].replace(", ", ";").replace(".00 W", ",00").replace(" %", "%")
    rows, _ = export(warptrace, text.replace("2021/10/16", "16.10.2021"))
    assert (values(rows), rows[0]["time"]) == (VALUES, "2021-10-16T11:05:01.000")


def test_retyped_headings_and_a_value_that_is_no_number(warptrace):
    text = LOGS["csv"].replace("memory.used", "Memory Used").replace("index", "INDEX")
    rows, said = export(warptrace, text.replace("238.00 W", "lots"))
    assert values(rows) == [(0, 97, 9902, 74, None), *VALUES[1:]]
    assert "1 value(s) of power.draw" in said


def test_no_header(warptrace):
    rows, _ = export(warptrace, smi_logs.csv(header=False), "--fields", smi_logs.FIELDS)
    assert values(rows) == VALUES


def test_unknown_is_not_zero(warptrace):
    rows, _ = export(warptrace, LOGS["table"].replace("238W", "ERR!").replace("97%", "N/A"))
    assert values(rows)[0] == (0, None, 9902, 74, None)


def test_midnight(warptrace):
    export(warptrace, LOGS["dmon"].replace("11:05:01", "23:59:59").replace("11:05:02", "00:00:01"))
    assert warptrace.report("log")["telemetry"][0]["duration_ns"] == 2 * 10**9


def test_readings_of_one_second_are_spread_over_it(warptrace):
    rows, said = export(warptrace, LOGS["table"].replace("11:05:02", "11:05:01"))
    assert [row["time"][-6:] for row in rows] == ["01.000", "01.000", "01.500", "01.500"]
    assert "spread evenly" in said


def test_rows_that_name_no_gpu(warptrace):
    text = "timestamp, utilization.gpu [%]\n"
    times = [f"{second}.00{4 * gpu}" for second in range(10, 14) for gpu in range(3)]
    rows, _ = export(warptrace, text + "".join(f"2021/10/16 11:05:{at}, 5 %\n" for at in times))
    assert [row["gpu"] for row in rows] == ["0", "1", "2"] * 4
    _, said = export(warptrace, "utilization.gpu [%]\n5 %\n6 %\n")
    assert "tells GPUs apart" in said


def stamped(seconds):
    return f"2021/10/16 {int(seconds // 3600):02}:{int(seconds // 60 % 60):02}:{seconds % 60:06.3f}"


def test_a_missing_row_gives_no_gpu_anothers_values(warptrace):
    rows = [f"{stamped(at + gpu / 250)}, {gpu} %\n" for at in range(9) for gpu in range(4)]
    del rows[5]
    rows, said = export(warptrace, "timestamp, utilization.gpu [%]\n" + "".join(rows))
    assert [(row["gpu"], row["util_pct"]) for row in rows] == [(n, n) for n in "0123"] * 8
    assert "Left out 3 row(s)" in said


def test_slow_rounds_are_told_by_their_names_or_doubted(warptrace):
    def log(*names):
        rows = [f"{stamped(n // 2 / 10 + n % 2 * 0.03)}, {names[n % 2]}, 5 %\n" for n in range(40)]
        return "timestamp, name, utilization.gpu [%]\n" + "".join(rows)

    assert [row["gpu"] for row in export(warptrace, log("A", "B"))[0]] == ["0", "1"] * 20
    assert "tells GPUs apart" in export(warptrace, log("A", "A"))[1]


def test_runs_at_different_rates_count_whole(warptrace):
    times = [n / 10 for n in range(100)] + [10 + 5 * n for n in range(20)]
    rows = [f"{stamped(at)}, 0, 100 W\n" for at in times]
    export(warptrace, "timestamp, index, power.draw [W]\n" + "".join(rows))
    assert warptrace.report("log")["telemetry"][0]["energy_j"] == pytest.approx(100 * 105)


@pytest.mark.parametrize(
    "date", ["=== Sat Oct 16 13:05:01 UTC 2021 ===", "Saturday, October 16, 2021 1:05:01 PM"]
)
def test_a_date_line_is_good_for_one_round(warptrace, date):
    rows, _ = export(warptrace, f"{date}\n# gpu pwr\n# Idx W\n0 50\n1 60\n0 51\n1 61\n")
    assert [row["time"] for row in rows] == ["2021-10-16T13:05:01.000"] * 2 + [""] * 2


def test_thousands_and_one_order_of_dates(warptrace):
    text = 'timestamp,index,memory.used\n12/11/2026 23:59:59,0,"12,345"\n13/11/2026 00:00:00,0,5\n'
    rows, said = export(warptrace, "NVIDIA-SMI has failed.\n" + text)
    assert [row["time"][:10] for row in rows] == ["2026-11-12", "2026-11-13"]
    assert (rows[0]["mem_used_mib"], "day or the month" in said) == ("12345", False)


def test_a_clock_that_goes_back_is_named(warptrace):
    assert "goes back" in export(warptrace, LOGS["csv"].replace("11:05:02", "10:05:02"))[1]


def test_report_diff_and_export(warptrace):
    (warptrace.folder / "a").write_text(LOGS["csv"])
    (warptrace.folder / "b").write_text(LOGS["table"].replace("238W", "138W"))
    first, second = warptrace.report("a")["telemetry"]
    assert (first["util_pct"], first["energy_j"]) == ({"mean": 96.5, "min": 96, "max": 97}, 238)
    assert second["idle_share"] == 0.5
    readings = json.loads(warptrace.run("diff", "a", "b", "--json").stdout)["readings"]
    assert {"name": "energy_j", "before": 129.5, "after": 79.5} in readings
    warptrace.run("export", "a", "-o", "a.wtr")
    assert warptrace.report("a.wtr") == warptrace.report("a")
    for name in ["a.pftrace", "a.sqlite"]:
        assert warptrace.run("export", "a", "-o", name).returncode == 0


def test_a_pause_between_runs_is_not_counted(warptrace):
    export(warptrace, LOGS["csv"] * 2 + LOGS["csv"].replace("11:05", "15:05"))
    assert warptrace.report("log")["telemetry"][0]["duration_ns"] == 3 * 10**9


def test_tegrastats(warptrace):
    text = smi_logs.tegrastats()
    rows, said = export(warptrace, text)
    assert (values(rows), said) == (VALUES[::2], "")
    assert (rows[0]["time"], rows[0]["sm_clock_mhz"]) == ("2021-10-16T11:05:01.000", "1300")
    for cut in range(len(text) // 2, len(text), 3):
        for got, right in zip(values(export(warptrace, text[:cut])[0]), VALUES[::2], strict=False):
            assert all(a in (None, b) for a, b in zip(got, right, strict=True)), cut
    nano = (
        "RAM 2462/3964MB (lfb 2x4MB) GR3D_FREQ 9% GPU@-256C POM_5V_IN 3410/3410 POM_5V_GPU 451/4\n"
    )
    assert values(export(warptrace, nano)[0]) == [(0, 9, 2462, None, 0.451)]


def test_dcgmis_ratios_names_and_instances(warptrace):
    text = (
        "# Entity  GRACT  DVNAM  SMACT  PCIRX\n      Id\n    GPU 0  0.853  Test GPU  N/A  2500000\n"
    )
    (row,), _ = export(warptrace, text + "  GPU-I 1  0.100  N/A  0.1  0\n")
    assert (row["util_pct"], row["sm_activity_pct"], row["pcie_rx_mb_s"]) == ("85.3", "", "2.5")
    assert row["name"] == "Test GPU"


PREFIXES = {
    "srun": ("{:2}: ", "task {}"),
    "pdsh": ("node{}.lab: ", "node{}.lab"),
    "pdsh-user": ("me@node{}: ", "node{}"),
    "grep": ("logs/n{}.log:", "logs/n{}.log"),
    "compose-digit": ("3d-{}  | ", "3d-{}"),
    "compose": ("\x1b[36mtrainer-{}  | \x1b[0m", "trainer-{}"),
    "kubectl": ("[pod/job-{}/main] 2030-01-01T00:00:00.123456789Z ", "pod/job-{}/main"),
    "mpirun": ("[1,{}]<stdout>:", "task {}"),
    "mpich": ("[{}] ", "task {}"),
    "torchrun": ("[default{}]:", "default{}"),
    "quoted": ("> > node{}: ", "node{}"),
    "journal": ("Oct 16 11:05:09 node{} smi[77]: ", "node{}"),
}


@pytest.mark.parametrize("way", PREFIXES)
@pytest.mark.parametrize("name", LOGS)
def test_each_prefix_is_a_host_of_its_own(warptrace, name, way):
    prefix, host = PREFIXES[way]
    lines = LOGS[name].splitlines(keepends=True)
    mixed = "".join(prefix.format(number) + line for line in lines for number in [9, 10])
    rows, said = export(warptrace, mixed)
    for number in [9, 10]:
        assert values([row for row in rows if row["host"] == host.format(number)]) == VALUES
    assert len(rows) == 8 and "Skipped" not in said


@pytest.mark.parametrize(
    "prefix", ["> ", ">", "$ ", "(base) user@box:~/a$ ", "PS C:\\> ", "web-1 | "]
)
@pytest.mark.parametrize("name", LOGS)
def test_one_prefix_loses_nothing(warptrace, name, prefix):
    plain, _ = export(warptrace, LOGS[name])
    lines = LOGS[name].splitlines(keepends=True)
    rows, said = export(warptrace, "".join(prefix + line for line in lines))
    assert [row | {"host": ""} for row in rows] == plain and said == ""


@pytest.mark.parametrize(
    "heading",
    [
        "==> {} <==\n",
        "----------------\n{}\n----------------\n",
        "---------------\n{} (1)\n---------------\n",
        "::::::::::::::\n{}\n::::::::::::::\n",
        "{} | CHANGED | rc=0 >>\n",
    ],
)
@pytest.mark.parametrize("name", sorted(set(LOGS) - {"gpustat"}))
def test_a_heading_names_the_host_below_it(warptrace, name, heading):
    rows, said = export(warptrace, "".join(heading.format(n) + LOGS[name] for n in ["n1", "n2"]))
    for host in ["n1", "n2"]:
        assert values([row for row in rows if row["host"] == host]) == VALUES
    assert "Skipped" not in said


@pytest.mark.parametrize(
    "text",
    [
        '"a: index","power.draw [W]"\n"a: 0","5 W"\n"b: index","power.draw [W]"\n"b: 0","6 W"\n',
        "Hostname, index, power.draw [W]\na, 0, 5 W\nb, 0, 6 W\n",
        "index;power.draw [W];node\n0;5 W;a\nindex;power.draw [W];node\n0;6 W;b\n",
    ],
)
def test_a_cell_names_the_host(warptrace, text):
    rows, said = export(warptrace, text)
    assert [(row["host"], row["power_w"]) for row in rows] == [("a", "5"), ("b", "6")]
    assert "Skipped" not in said


def test_a_prefix_gives_the_time_that_rows_lack(warptrace):
    rows = ["index, power.draw [W]", "0, 50 W", "0, 60 W"]
    text = "".join(f"[2021-10-16 11:05:0{at}] {row}\n" for at, row in enumerate(rows))
    assert [row["time"][-6:] for row in export(warptrace, text)[0]] == ["01.000", "02.000"]


def test_prompts_and_headers_name_hosts_too(warptrace):
    prompts = "".join(f"me@{host}:~$ nvidia-smi\n{LOGS['table']}Error: none\n" for host in "ab")
    headers = LOGS["gpustat"].replace("box", "a") + LOGS["gpustat"].replace("box", "b")
    one_header = "index, power.draw [W]\n" + "a: 0, 5 W\nb: 0, 6 W\n" * 4
    for text in [prompts, headers, one_header]:
        assert sorted(row["host"] for row in export(warptrace, text)[0]) == ["a"] * 4 + ["b"] * 4


@pytest.mark.parametrize("name", LOGS)
def test_impossible_readings_are_counted_and_left_out(warptrace, name):
    text = re.sub(r"(?<![.\d])97(?!\d)", "5000", LOGS[name]).replace("9910", "4294967295")
    rows, said = export(warptrace, text)
    assert values(rows) == [(0, None, 9902, 74, 238), VALUES[1], (0, 96, None, 75, 235), VALUES[3]]
    assert "1 reading(s) of utilisation" in said and "1 reading(s) of memory" in said


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("table-srun-label", [("task 0", "0", "35"), ("task 1", "0", "97")]),
        ("table-compose-prefix", [("trainer-1", "0", "35"), ("trainer-1", "0", "97")]),
        (
            "csv-pdsh",
            [("node1", "0", "99"), ("node1", "1", "98"), ("node2", "0", "0"), ("node2", "1", "0")],
        ),
        ("table-jetson-orin", [("", "0", "")]),
        ("gpustat", [("", "0", "91"), ("", "0", "95")]),
        ("dcgmi-dmon", [("", "0", "80"), ("", "0", "90")]),
        ("tegrastats", [("", "0", "62"), ("", "0", "70")]),
    ],
)
def test_logs_of_clusters_containers_and_jetsons(warptrace, name, expected):
    rows, said = export(warptrace, ROOT / "tests" / "fixtures" / "logs" / f"{name}.txt")
    assert [(row["host"], row["gpu"], row["util_pct"]) for row in rows] == expected
    assert ("tegrastats" in said) == (name == "table-jetson-orin")
    if name == "table-compose-prefix":
        assert [row["time"] for row in rows] == [f"2025-03-04T10:00:0{at}.000" for at in "05"]


@pytest.mark.parametrize(("name", "has_times"), [("csv-pdsh", False), ("table-srun-label", True)])
def test_only_hosts_with_times_are_lined_up(warptrace, name, has_times):
    report = warptrace.report(ROOT / "tests" / "fixtures" / "logs" / f"{name}.txt")
    assert ("clocks" in [warning["id"] for warning in report["warnings"]]) == has_times
