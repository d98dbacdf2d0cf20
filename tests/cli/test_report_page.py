"""The findings of `report`, and its page in a real browser."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from frames import ROOT
from records import kinds

HOSTILE = "</script><img src=x onerror=\"document.title='hit'\">'); DROP TABLE run; -- {} <!--"


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in ("headless", "no-sandbox", "disable-dev-shm-usage", "window-size=1300,2400", "remote-debugging-pipe"):
        options.add_argument(f"--{flag}")
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.binary_location = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        yield driver


def legend(browser, chart):
    figure = browser.find_elements(By.TAG_NAME, "figure")[chart]
    return [each.text for each in figure.find_elements(By.CSS_SELECTOR, ".legend b")]


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({}, ["fit"]),
        ({"utilization_percent": 20}, ["waits_for_host", "fit"]),
        ({"utilization_percent": 0, "memory_used_mib": 0}, ["gpu_unused"]),
        ({"memory_used_mib": "CASE t WHEN 77 THEN 45000 ELSE 900 END"}, ["memory_full", "fit"]),
        ({"memory_used_mib": "CASE WHEN t < 599 THEN 900 + 5 * t + 800 * (t % 2) ELSE 0 END"}, ["memory_grows", "fit"]),
        ({"memory_used_mib": "min(100 * t, 9000)"}, ["fit"]),  # a slow start
        ({"memory_used_mib": "CASE WHEN t < 300 THEN 900 ELSE 9000 END"}, ["fit"]),  # one step
        ({"throttle_reasons": 1}, ["fit"]),  # idle
        ({"throttle_reasons": 4}, ["power_limited", "fit"]),
        ({"throttle_reasons": "8 * (t = 5)"}, ["throttled", "fit"]),
        ({"other_processes": "t > 300"}, ["neighbour", "fit"]),
    ],
)
def test_findings(wirespeed, make_record, columns, expected):
    figures = wirespeed.json("report", make_record("run.sqlite", 600, **columns))
    assert kinds(figures) == expected
    assert figures["good"] == (expected[0] in ("fit", "gpu_unused", "power_limited"))


def test_a_short_stage_gets_no_energy(wirespeed, make_record):
    stages = "INSERT INTO stages VALUES ('frame', 0, 1, 9, 40, 40, 2, 0.05, 0), ('slow', 0, 2, 6, 1, 1, 4, 4, 0)"
    (run,) = wirespeed.json("report", make_record("run.sqlite", 10, sql=stages, energy_j=77))["runs"]
    assert (run["energy_j"], run["energy_per_frame_j"], run["energy_remark"]) == (2500, 62.5, "power times time")
    assert [stage["energy_j"] for stage in run["stages"]] == [1000, None]
    assert run["stages"][1]["energy_remark"] == "the stage is too short to measure"


def test_a_record_of_version_1_opens(wirespeed, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as database:
        database.executescript((ROOT / "tests/node/record-v1.sql").read_text())
        figures = wirespeed.json("report", "old.sqlite")
        database.execute("PRAGMA user_version = 99")
    assert (figures["runs"][0]["frames"], figures["gpus"][0]["job_memory_peak_mib"]) == (2, 900)
    assert "version 99" in wirespeed("report", "old.sqlite", status=2).stderr


def test_the_page_replaces_no_record(wirespeed, make_record):
    first, second = make_record("a.sqlite", 5), make_record("b.sqlite", 5)
    assert "written over" in wirespeed("report", "-o", first, second, status=2).stderr
    assert len(wirespeed.json("report", first, second)["runs"]) == 2


def test_hover_and_zoom_on_two_runs(wirespeed, make_record, browser, tmp_path):
    runs = make_record("slow.sqlite", 100, utilization_percent="t / 2"), make_record("fast.sqlite", 40)
    wirespeed("report", *runs, "-o", "page.html")
    browser.get((tmp_path / "page.html").as_uri())
    assert browser.find_element(By.CSS_SELECTOR, "h1 + p").text == "The GPU waits for the host (1 of 2 runs)."
    assert [cell.text for cell in browser.find_elements(By.TAG_NAME, "th")][:3] == ["", "1. slow", "2. fast"]
    assert legend(browser, 0) == ["≤ 50", "≤ 95"]

    chart = browser.find_element(By.CSS_SELECTOR, "figure > svg")
    webdriver.ActionChains(browser).move_to_element(chart).perform()
    assert legend(browser, 0) == ["22", "\u2013"]
    assert legend(browser, 2) == ["250", "\u2013"]

    def marks():
        last = browser.find_elements(By.TAG_NAME, "figure")[-1]
        return [float(mark.text.split()[0]) for mark in last.find_elements(By.CLASS_NAME, "time")]

    webdriver.ActionChains(browser).click_and_hold().move_by_offset(100, 0).release().perform()
    assert 44 < marks()[0] < marks()[-1] < 66
    webdriver.ActionChains(browser).double_click(chart).perform()
    assert (marks()[0], marks()[-1]) == (0, 100)
    assert browser.get_log("browser") == []
    assert browser.execute_script("return performance.getEntriesByType('resource')") == []


def test_names_stay_text(wirespeed, cards, browser, tmp_path):
    cards.set({"name": HOSTILE[:90]})
    wirespeed("monitor", "-o", "run.sqlite", "--name", HOSTILE, "--", "sh", "-c", "sleep 0.6", HOSTILE)
    with closing(sqlite3.connect(tmp_path / "run.sqlite")) as database, database:
        database.execute("INSERT INTO stages VALUES (?, 0, 0, 1, 1, 1, 1, 1, 0)", [HOSTILE])
    (tmp_path / "<b>\udcff.csv").write_text("index, power.draw [W]\n0, 100 W\n")
    assert wirespeed.json("report", "run.sqlite", "<b>\udcff.csv", "-o", "page.html")["runs"][0]["name"] == HOSTILE
    browser.get((tmp_path / "page.html").as_uri())
    assert (browser.title, browser.find_elements(By.TAG_NAME, "img"), browser.get_log("browser")) == ("2 runs", [], [])
    assert HOSTILE in [cell.text for cell in browser.find_elements(By.TAG_NAME, "td")]
    assert f"1. {HOSTILE}: GPU 0" in browser.find_element(By.CLASS_NAME, "legend").text
    assert "2. <b>\ufffd.csv" in browser.find_element(By.TAG_NAME, "body").text


def test_a_day_of_ten_gpus_is_small_and_keeps_its_peaks(wirespeed, make_record, browser, tmp_path):
    def noisy(usual, peak):
        return f"CASE t WHEN 8000 * gpu + 4321 THEN {peak} + gpu ELSE {usual} * (1 + abs(random() % 1000) / 7001.0) END"

    peaks = {"utilization_percent": 90, "memory_used_mib": 40000, "power_w": 340, "temperature_c": 80}
    more = {
        name: noisy(1000, 5000)
        for name in ("core_clock_mhz", "memory_ours_mib", "pcie_sent_mib_s", "pcie_received_mib_s")
    }
    columns = {name: noisy(peak / 2, peak) for name, peak in peaks.items()}
    wirespeed("report", make_record("day.sqlite", 86400, 10, other_processes=1, **columns, **more), "-o", "page.html")
    assert (tmp_path / "page.html").stat().st_size < 5e6
    browser.get((tmp_path / "page.html").as_uri())
    for chart, peak in enumerate(peaks.values()):
        assert legend(browser, chart)[:: 2 if chart == 1 else 1] == [f"≤ {peak + gpu}" for gpu in range(10)]
    assert browser.get_log("browser") == []


def test_a_campaigns_page_leads_with_what_needs_action(wirespeed, campaign, browser, tmp_path):
    jobs = 1000
    campaign.make_up(jobs, HOSTILE)
    figures = wirespeed.json("report", "out", "-o", "page.html")
    assert [(each["state"], each["count"]) for each in figures["campaign"]["causes"]] == [("failed", 50), ("failed", 4)]
    assert [each["request"] for each in figures["campaign"]["too_large"]] == ["memory"]
    browser.get((tmp_path / "page.html").as_uri())
    assert browser.find_element(By.CSS_SELECTOR, "h1 + p").text.startswith("1000 inputs: 946 done, 54 failed.")
    headings = [each.text for each in browser.find_elements(By.TAG_NAME, "h2")]
    assert headings[:4] == [
        "Inputs that need action, by cause",
        "Failures, by node",
        "Slow nodes",
        "Requests that were too large",
    ]
    commonest, rarer = browser.find_elements(By.TAG_NAME, "summary")[:2]
    assert (commonest.text.endswith("On node07."), HOSTILE in rarer.text) == (True, True)
    firsts = [each.text for each in browser.find_elements(By.CSS_SELECTOR, "h2 + * tr:nth-child(2) > :first-child")]
    assert [text for text in firsts if text][:3] == ["node07", "node12", "memory"]
    commonest.click()
    assert str(tmp_path / "in/7.raw") in browser.find_element(By.TAG_NAME, "details").text
    assert (browser.title, browser.get_log("browser")) == ("Campaign out", [])
    assert (tmp_path / "page.html").stat().st_size < 300_000
