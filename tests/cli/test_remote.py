"""Inputs and results at https:// URLs. tests/farm has XRootD, which cannot be told to listen on loopback alone."""

import json
import os
import zlib

import pytest

from frames import TOY_OPTIONS, assert_same, many_frames, read, write


@pytest.fixture
def url(web):
    write(web.folder / "a.npz", many_frames(2))
    return f"{web.url}/a.npz"


def test_urls_give_what_files_give(wirespeed, web, url, tmp_path):
    local = write(tmp_path / "b.npz", many_frames(1, seed=5))
    wirespeed.toy(web.folder / "a.npz", local, "-o", "local/")
    wirespeed.toy(url, local, "-o", f"{web.url}/results/")
    for name in ("a.npz", "b.npz"):
        assert_same(read(web.folder / "results" / name), read(tmp_path / "local" / name))
    provenance = json.loads((web.folder / "results/a.npz.json").read_text())
    assert provenance["inputs"] == [url]
    assert (
        provenance["remote_inputs"][0]["checksum"] == f"adler32:{zlib.adler32((web.folder / 'a.npz').read_bytes()):08x}"
    )


@pytest.mark.parametrize(("fault", "cause"), [("busy", "503"), ("cut", "a.npz"), ("garbled", "checksum")])
def test_a_bad_transfer_is_tried_again_and_never_taken(wirespeed, web, url, tmp_path, monkeypatch, fault, cause):
    monkeypatch.setenv("WIRESPEED_TRANSFER_ATTEMPTS", "2")
    web.faults += [fault] * 3
    assert cause in wirespeed.toy(url, "-o", "out.npz", status=1).stderr
    assert not (tmp_path / "out.npz").exists()
    assert "trying again" in wirespeed.toy(url, "-o", "out.npz").stderr


def test_what_would_fail_again_is_refused_at_once(wirespeed, web, url, monkeypatch):
    assert "no such file" in wirespeed.toy(f"{web.url}/b.npz", "-o", "out.npz", status=2).stderr
    assert len(web.requests) == 1
    assert "must begin with root://" in wirespeed.toy("ftp://127.0.0.1/a.npz", "-o", "out.npz", status=2).stderr
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "certificate" in wirespeed.toy(url, "-o", "out.npz", status=2).stderr


def test_credentials_reach_the_server_and_nothing_else(wirespeed, campaign, web, url, tmp_path, monkeypatch):
    web.token = "s3cret"
    said = wirespeed.toy(f"{url}?authz=s3cret", "-o", "out.npz", status=2).stderr
    assert "403" in said
    (tmp_path / "token").write_text("s3cret\n")
    monkeypatch.setenv("BEARER_TOKEN_FILE", str(tmp_path / "token"))
    job = wirespeed.command("process", f"{url}?authz=s3cret", "-o", "out.npz", *TOY_OPTIONS)
    done = wirespeed("monitor", "-o", "run.sqlite", "--", *job)
    assert web.requests[-1] == ("GET", "/a.npz?authz=s3cret")
    refusal = campaign.submit(f"{url}?authz=s3cret", status=2)["said"]
    assert "has credentials" in refusal
    stored = b"".join((tmp_path / name).read_bytes() for name in ("out.npz.json", "run.sqlite"))
    assert b"s3cret" not in stored + (said + done.stdout + done.stderr + refusal).encode()


def test_a_campaign_follows_the_servers_files(campaign, web, url):
    arguments = url, "--copy-to", f"{web.url}/results"
    campaign.submit(*arguments)
    assert campaign.run(1) == [0]
    assert {path.name for path in campaign.results.iterdir()} == {"farm", "a.npz.json"}
    assert len(read(web.folder / "results/a.npz")) > 0
    web.requests.clear()
    assert (campaign.states(), web.requests) == (["done"], [])

    os.utime(web.folder / "a.npz", (0, 1e9))  # the checksum still holds
    assert campaign.submit(*arguments)["done"] == 1
    write(web.folder / "a.npz", many_frames(2, seed=9))
    assert "has changed" in campaign.inputs("--verify")[0]["cause"]
    assert (campaign.submit(*arguments)["submitted"], campaign.run(2)) == (1, [0])

    (web.folder / "results/a.npz").write_bytes(b"")
    assert "the server's copy" in campaign.inputs("--verify")[0]["cause"]
    assert (campaign.submit(*arguments)["submitted"], campaign.run(3)) == (1, [0])
    assert campaign.states("--verify") == ["done"]


def test_a_result_that_could_not_be_copied_is_only_copied(campaign, web, tmp_path):
    arguments = write(tmp_path / "a.npz", many_frames(1)), "--copy-to", web.url
    campaign.submit(*arguments)
    web.token = "one that we lack"
    assert (campaign.run(1), campaign.states()) == ([2], ["failed"])
    made, web.token = (campaign.results / "a.npz").read_bytes(), None
    campaign.submit(*arguments)
    assert (campaign.run(2), campaign.states(), (web.folder / "a.npz").read_bytes()) == ([0], ["done"], made)
    assert "frame" not in (campaign.results / "farm/2/0/errors.txt").read_text()
