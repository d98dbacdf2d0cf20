"""The exporter and the files of monitoring/, against a real Prometheus on loopback."""

import json
import socket
import subprocess
import urllib.parse
import urllib.request

import pytest

from cards import UNSUPPORTED, uuid_of, wait_until
from frames import ROOT, TOY_OPTIONS, many_frames, write

SHIPPED = ROOT / "monitoring"
NAME = 'a"} 1\nevil{b="\\ é'


def fetch(url):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as answer:
            return answer.read().decode()
    except OSError:
        return ""


@pytest.fixture
def url(wirespeed, start, cards, tmp_path):
    cards.set({"processes": [[4000000, 44000]], "reasons": 0x40}, {"fails": {"utilization": UNSUPPORTED}})
    write(tmp_path / "adc.npz", many_frames(3))
    ours = wirespeed.command("process", "adc.npz", "-o", "out.npz", *TOY_OPTIONS, "--device", "cpu")
    name = NAME + "\udcff"  # and a byte that is not UTF-8
    monitor = start("monitor", "--listen", 0, "--name", name, "--", "sh", "-c", '"$@"; exec sleep 999', "sh", *ours)
    address = monitor.stderr.readline().split()[-1]
    assert address.startswith("http://127.0.0.1:")
    wait_until(
        lambda: any(
            line.startswith("wirespeed_frames_total") and line.endswith(" 3") for line in fetch(address).split("\n")
        )
    )
    return address


def test_promtool_accepts_the_metrics(url):
    subprocess.run(["promtool", "check", "metrics"], input=fetch(url), text=True, check=True)
    assert "\nevil" not in fetch(url)


def test_a_port_that_is_taken_stops_no_job(wirespeed, url):
    done = wirespeed("monitor", "--listen", url.split("/")[2], "--", "echo", "ran")
    assert (done.stdout, "cannot listen" in done.stderr) == ("ran\n", True)
    assert "cannot listen" in wirespeed("monitor", "--listen", url.split("/")[2], status=1).stderr


def test_promtool_accepts_the_settings_and_the_alerts_fire():
    subprocess.run(["promtool", "check", "config", SHIPPED / "scrape.yml"], check=True)
    done = subprocess.run(
        ["promtool", "test", "rules", ROOT / "tests/node/alerts_test.yml"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_prometheus_scrapes_it(url, tmp_path):
    settings = (
        (SHIPPED / "scrape.yml").read_text().replace("15s", "1s").replace("alerts.yml", str(SHIPPED / "alerts.yml"))
    )
    head, _, rest = settings.partition("- targets: [")
    (tmp_path / "scrape.yml").write_text(f'{head}- targets: ["{url.split("/")[2]}"]{rest.partition("]")[2]}')
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"

    def ask(expression):
        answer = fetch(f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": expression}))
        return json.loads(answer)["data"]["result"] if answer else []

    command = ["prometheus", "--config.file=scrape.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as server:
        try:
            (used,) = wait_until(lambda: ask('DCGM_FI_DEV_FB_USED{gpu="0"}'))
            assert used["value"][1] == "44000"
            labels = used["metric"]
            assert (labels["UUID"], labels["modelName"]) == (uuid_of(0), "NVIDIA L40S")
            assert labels["hpc_job"] == NAME.replace("\n", " ") + "\ufffd"
            assert [each["metric"]["gpu"] for each in ask("DCGM_FI_DEV_GPU_UTIL")] == ["0"]
            (missing,) = ask('wirespeed_gpu_missing{metric="DCGM_FI_DEV_GPU_UTIL"}')
            assert missing["metric"]["reason"] == "the card does not support it"
            for panel in json.loads((SHIPPED / "grafana.json").read_text())["panels"]:
                for target in panel["targets"]:
                    expression = target["expr"].replace("$hostname", ".*").replace("$__rate_interval", "1m")
                    wait_until(lambda expression=expression: ask(expression))
        finally:
            server.terminate()
