"""The README and the docs: their commands run, their options exist, and their links lead somewhere."""

import os
import re
import shutil
import subprocess
import sys

import pytest

from frames import ROOT, TOY_MODEL

PAGES = [*ROOT.glob("*.md"), ROOT / "models/README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(<!-- not run: .*? -->\n)?```(sh|python)\n(.*?)^```", re.M | re.S)
OTHERS_OPTIONS = {
    "--format",
    "--query-gpu",
    "--query-compute-apps",
    "--mem-per-cpu",
    "--type",
    "--preset",
    "--build",
    "--target",
    "--partition",
    "--http-address",
    "--no-deps",
}


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def blocks_to_run(page):
    """Without the lines that build or set up: the tests have done that."""
    blocks = [(language, text) for excuse, language, text in BLOCK.findall(page.read_text()) if not excuse]
    return [(language, re.sub(r"^(make|export) .*", "", text, flags=re.M)) for language, text in blocks]


@each([page for page in PAGES if blocks_to_run(page)])
def test_its_commands_run(wirespeed, cases, tmp_path, page):
    shutil.copy(TOY_MODEL, tmp_path / "unet.ts")
    wirespeed("simulate", "--kind=cosmics", "--ticks=300", "-o", "adc.npz", "--truth", "spng.npz")
    wirespeed("monitor", "-o", "run.sqlite", "--", wirespeed.path, "process", "adc.npz", "-o", "sparse.npz", "--sparse")
    for name, text in re.findall(r"Save this as `(\S+)`:\n\n```\w+\n(.*?)^```", page.read_text(), re.M | re.S):
        (tmp_path / name).write_text(text)
    environment = os.environ | {
        "PATH": f"{wirespeed.path.parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(wirespeed.path.parents[1] / "python"),
    }
    for language, shell in ("sh", ["bash", "-ec"]), ("python", [sys.executable, "-c"]):
        script = "\n".join(text for kind, text in blocks_to_run(page) if kind == language)
        done = subprocess.run([*shell, script], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


@each(PAGES)
def test_its_options_and_targets_exist(wirespeed, page):
    text = page.read_text().replace("\\\n", " ")
    for command, arguments in re.findall(r"(?:^|`|-- )wirespeed (\w+)(.*?)(?= -- |$|`|#)", text, re.M):
        known = wirespeed(command, "--help").stdout
        assert f"wirespeed {command}" in known
        assert set(re.findall(r"(?<= )--[a-z-]+", arguments)) <= set(re.findall(r"--[a-z-]+", known))

    all_known = wirespeed("manual").stdout.replace("\\-", "-") + (ROOT / "training/train.py").read_text()
    mentioned = {option for span in re.findall("`[^`\n]+`", text) for option in re.findall(r"--[a-z][a-z-]+", span)}
    assert mentioned <= set(re.findall(r"--[a-z-]+", all_known)) | OTHERS_OPTIONS
    for target in re.findall(r"(?:^|`)make ([a-z-]+)(?:$|`|  )", text, re.M):
        assert f"\n{target}:" in (ROOT / "Makefile").read_text()


def test_the_common_errors_are_the_programs_own():
    source = "".join(path.read_text() for path in ROOT.glob("src/**/*.cpp"))
    source = re.sub(r'"\s*\n\s*"', "", source)  # joins a text that goes over lines
    messages = re.findall(r"^\| `([^`]+)` \|", (ROOT / "docs/errors.md").read_text(), re.M)
    assert len(messages) > 10
    assert [message for message in messages if message not in source] == []


@each(PAGES)
def test_its_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in headings]
