"""`submit -- COMMAND` and `tune -- COMMAND`."""

import json

import pytest


@pytest.fixture
def texts(tmp_path):
    paths = [tmp_path / name for name in ("a b.txt", "$(touch hit) {output}.txt", "c.txt")]
    for path in paths:
        path.write_text(f"{path.name}\n")
    return paths


def test_each_input_gets_a_verified_result(campaign, texts, tmp_path):
    arguments = *texts, "--workflows", 2, "--result", "{stem}.copy", "--", "cp", "{input}", "{output}"
    assert (campaign.submit(*arguments)["jobs"], campaign.run(1)) == (2, [0, 0])
    assert [(campaign.results / f"{path.stem}.copy").read_text() for path in texts] == [p.read_text() for p in texts]
    assert not list(tmp_path.rglob("hit"))
    (campaign.results / "c.copy").write_text("C.txt\n")
    texts[0].write_text("new")
    assert campaign.states() == ["missing", "done", "missing"]
    assert (campaign.submit(*arguments)["submitted"], campaign.run(2), campaign.states()) == (2, [0], ["done"] * 3)


def test_without_placeholders_the_input_comes_last_and_the_output_is_what_is_printed(campaign, texts, web):
    (web.folder / "far.txt").write_text("from afar")
    campaign.submit(texts[0], f"{web.url}/far.txt", "--", "cat")
    assert campaign.run(1) == [0, 0]
    assert [(campaign.results / name).read_text() for name in ("a b.txt.out", "far.txt.out")] == [
        "a b.txt\n",
        "from afar",
    ]


def test_a_program_may_read_a_url_by_itself(campaign, web):
    (web.folder / "far.txt").write_text("from afar")
    campaign.submit(f"{web.url}/far.txt", "--", "echo", "{url}")
    assert (campaign.run(1), (campaign.results / "far.txt.out").read_text()) == ([0], f"{web.url}/far.txt\n")
    assert {method for method, _ in web.requests} == {"HEAD"}


def test_without_inputs_it_runs_once_where_it_was_submitted(campaign, tmp_path):
    arguments = "--cpus", 3, "--", "sh", "-c", "echo $PWD $OMP_NUM_THREADS"
    campaign.submit(*arguments)
    assert (campaign.run(1), (campaign.results / "run.out").read_text()) == ([0], f"{tmp_path} 3\n")
    assert campaign.submit(*arguments)["done"] == 1


@pytest.mark.parametrize(
    ("fault", "status", "cause"),
    [
        ("echo ERROR: no geometry >&2; echo bye >&2; exit 2", 1, "sh exited with 2: ERROR: no geometry"),
        ("kill -SEGV $$", -11, "sh was ended by signal 11 (Segmentation fault)"),
        ('rm "$1"; exit 0', 1, "sh exited with 0, but left no result"),
    ],
)
def test_a_failure_is_named_and_spares_the_others(campaign, texts, tmp_path, fault, status, cause):
    script = f'echo "$0" >> calls; cp "$0" "$1"; case "$0" in *b.txt) {fault};; esac'
    campaign.submit(*texts, "--files-per-job", 3, "--", "sh", "-c", script, "{input}", "{output}")
    assert campaign.run(1, 0, 0) == [status, status]
    found = [(each["state"], each["cause"], each["attempts"]) for each in campaign.inputs()]
    assert found == [("failed", cause, 2), ("done", None, 1), ("done", None, 1)]
    assert len((tmp_path / "calls").read_text().splitlines()) == 4
    assert not (campaign.results / texts[0].name).exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--result", "same", "--", "cat"), "written twice"),
        (("--result", "../{name}", "--", "cat"), "misread the /"),
        (("--", "./absent"), "no such program"),
        (("--directive=--chdir=/", "--", "cat"), "--chdir cannot"),
        (("--result", "{name}"), "go with a command"),
    ],
)
def test_slips_are_refused(campaign, texts, arguments, cause):
    assert cause in campaign.submit(*texts, *arguments, status=2)["said"]


def test_a_result_never_replaces_its_input(wirespeed, texts):
    words = "submit", "--dry-run", "--to=slurm", "-o", ".", texts[0], "--", "cp", "{input}", "{output}"
    assert "would be written over" in wirespeed(*words, status=2).stderr


def test_tune_tries_every_value_and_passes_over_failures(wirespeed, tmp_path):
    script = 'echo "$0" >> tried; [ "$0" != bad ] || { echo no such mode >&2; exit 3; }'
    options = "--try", "mode=a,bad,$(touch hit),d,e", "--try", "n=1", "-o", "tuned.json"
    found = wirespeed.json("tune", *options, "--", "sh", "-c", script, "{mode}", "{n}")
    assert set((tmp_path / "tried").read_text().splitlines()) == {"a", "bad", "$(touch hit)", "d", "e"}
    assert {trial["failure"] for trial in found["trials"]} == {None, "it exited with 3: no such mode"}
    assert found["command"][3:] == [found["settings"]["mode"], "1"] != ["bad", "1"]
    assert json.loads((tmp_path / "tuned.json").read_text()) == found
    assert not (tmp_path / "hit").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--", "true"), "needs something to search"),
        (("--try", "n", "--", "true"), "NAME=A,B,C"),
        (("--try", "n=1", "--", "true"), "has no {n}"),
        (("--try", "n=1", "--try", "n=2", "--", "true", "{n}"), "twice"),
        (("--try", "n=1", "--", "false", "{n}"), "must work with the first"),
    ],
)
def test_tune_refuses(wirespeed, arguments, cause):
    assert cause in wirespeed("tune", *arguments, status=2).stderr
