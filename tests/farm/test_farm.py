"""`submit`, on real batch systems."""

import os
import signal
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from cards import wait_until
from frames import assert_same, many_frames, read, write
from records import query

NAMES = [
    "$(touch hit).npz",
    "long one.npz",
    'it\'s "x".tar',
    "-o.npz",
    "`touch hit`;é=.npz",
    "kit.tar.gz",
    "7.npz",
    "8.npz",
]
TOY = ["--detector", "toy/toy.jsonnet", "--preset", "spng", "--model", "toy/paper-per-image.ts", "--device", "cpu"]


@pytest.fixture(scope="session")
def inputs(node):
    """The second lasts long enough to be evicted. A local run's results are in local/."""
    (node.folder / "in").mkdir()
    for seed, name in enumerate(NAMES):
        write(node.folder / "in" / name, many_frames(150, ticks=2000) if seed == 1 else many_frames(2, seed=seed))
    paths = [f"in/{name}" for name in NAMES]
    node.wirespeed("process", *paths, "-o", "local/", *TOY)
    node.wirespeed(
        "monitor", "-o", "one.sqlite", "--", "wirespeed", "process", paths[2], "-o", "one.npz", "--threads", 1, *TOY
    )
    return paths


def submit(pool, folder, *arguments, status=0):
    return pool.node.wirespeed(
        "submit",
        "--to",
        pool.name,
        "-o",
        f"{pool.name} {folder}",
        "--record",
        "one.sqlite",
        *TOY,
        *arguments,
        status=status,
    )


@contextmanager
def paused(name):
    """Holds the pool's process that works on `name`. These tests' namespace has no processes but their own."""

    def contents(path):
        with suppress(OSError):
            return path.read_text()
        return ""

    (folder,) = (each for each in Path("/proc").glob("[0-9]*") if name in contents(each / "cmdline"))
    os.kill(int(folder.name), signal.SIGSTOP)
    yield (
        lambda: (
            "ShdPnd:\t0000000000004000" in contents(folder / "status") or "(stopped)" not in contents(folder / "status")
        )
    )
    with suppress(ProcessLookupError):
        os.kill(int(folder.name), signal.SIGCONT)


def test_eight_files_and_an_eviction(pool, node, inputs):
    first = submit(pool, "results", *inputs, "--files-per-job", 2)
    assert (first["jobs"], first["requests"]["cpus"]) == (4, 1)
    again = submit(pool, "results", *inputs)
    assert (again["jobs"], again["done"] + again["queued"]) == (0, 8)

    def journals():
        places = "condor/execute/*" if pool.name == "condor" else "slurm results"
        with suppress(FileNotFoundError):  # another job's sandbox may go meanwhile
            return [path for path in node.folder.glob(f"{places}/long one.npz.journal") if path.stat().st_size > 0]

    wait_until(journals)
    with paused("long one.npz") as was_told_to_end:  # so that it cannot finish first
        pool.evict(first["id"], 0)
        wait_until(was_told_to_end)
    results = node.folder / f"{pool.name} results"
    wait_until(lambda: pool.hurry(first["id"], 0) or (results / f"{NAMES[1]}.json").exists())
    final = submit(pool, "results", *inputs, "--wait")
    assert (final["jobs"], final["missing"]) == (0, [])
    for name in NAMES:
        assert_same(read(results / name), read(node.folder / "local" / name))
    assert {path.name for path in results.iterdir()} == {"farm", *NAMES, *(f"{name}.json" for name in NAMES)}
    assert not list(node.folder.rglob("hit"))

    evicted, resumed = (run for run in final["report"]["runs"] if run["name"].startswith("job 1.0,"))
    assert (evicted["exit_status"], resumed["exit_status"]) == (143, 0)
    assert 0 < resumed["frames"] < 150
    assert "5 runs" in (results / "farm/report.html").read_text()

    (results / NAMES[2]).unlink()
    redone = submit(pool, "results", *inputs, "--wait")
    assert (redone["done"], redone["submitted"], redone["missing"]) == (7, 1, [])
    assert_same(read(results / NAMES[2]), read(node.folder / "local" / NAMES[2]))

    other_settings = node.start("wirespeed", "submit", "--to", pool.name, "-o", results, *TOY, "--sparse", inputs[3])
    assert "other settings" in other_settings.communicate()[1]


def test_three_workflows_see_only_the_card_that_they_were_given(pool, node, inputs):
    double = [f"--env=WIRESPEED_NVML={node.folder}/nvml_double.so", f"--env=NVML_DOUBLE={node.folder}/cards"]
    long_ones = [f"{pool.name}/{number}.npz" for number in range(6)]
    for number, name in enumerate(long_ones):
        write(node.folder / name, many_frames(30, ticks=2000, seed=number))
    final = submit(pool, "cards", *long_ones, "--workflows", 3, "--gpus", 1, *double, "--wait")
    assert (final["jobs"], final["requests"]["cpus"], final["missing"]) == (2, 3, [])
    for number in range(2):
        (record,) = node.folder.glob(f"{pool.name} cards/farm/1/{number}/*.sqlite")
        assert query(record, "SELECT uuid FROM gpus") == [pool.card_of(final["id"], number)]
        assert query(record, "SELECT max(processes) FROM host_samples") == [4]  # with the one that starts them


def test_a_failure_is_retried_and_bad_input_is_not(pool, node, inputs):
    (node.folder / "damaged.npz").write_bytes(b"PK damaged")
    bad = submit(pool, "bad", "damaged.npz", "--shared", "--wait", status=1)
    assert [run["exit_status"] for run in bad["report"]["runs"]] == [2]
    assert "damaged.npz" in (node.folder / bad["missing"][0].split(": see ")[1]).read_text()

    # No job can open a GPU here, and none may take the CPU instead. The card itself is asked for, as usual.
    options = ["--to", pool.name, "-o", f"{pool.name} retry", "--shared", "--retries=1", "--cpus=1", *TOY[:-2]]
    array = node.wirespeed("submit", *options, inputs[6])["id"]
    wait_until(lambda: pool.hurry(array, 0) or pool.is_empty())
    folder = node.folder / f"{pool.name} retry/farm/1/0"
    assert [run["exit_status"] for run in node.wirespeed("report", *folder.glob("*.sqlite"))["runs"]] == [1, 1]
    assert "cuda:0 cannot be used" in (folder / "errors.txt").read_text()
