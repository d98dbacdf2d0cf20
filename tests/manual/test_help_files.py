"""The man page and the shells' completion."""

import re
import subprocess

import pytest


@pytest.fixture
def share(wirespeed):
    return wirespeed.path.parents[1] / "share"


def test_the_man_page_is_valid_and_has_every_option(wirespeed, share):
    command = ["mandoc", "-Tascii", "-Werror,stop", "-Owidth=200", share / "man/man1/wirespeed.1"]
    page = re.sub(".\b", "", subprocess.run(command, check=True, capture_output=True, text=True).stdout)
    sections = dict(re.findall(r"^   wirespeed (\w+)\n(.*?)(?=^ {0,3}\S)", page, re.M | re.S))
    assert list(sections) == re.findall(r"^  (\w+)  ", wirespeed("--help").stdout, re.M)
    for name, section in sections.items():
        options = set(re.findall(r"^ {2,10}(?:-\w, *)?(--[a-z-]+)", wirespeed(name, "--help").stdout, re.M))
        assert options - set(re.findall(r"--[a-z-]+", section)) == {"--help", "--json"}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["s"], ["simulate", "score", "show", "submit", "status"]),
        (["process", "--pre"], ["--preset", "--precision"]),
        (["process", "--precision", ""], ["auto", "fp32"]),
        (["bench", "--scenario", "s"], ["server", "single-stream"]),
        (["simulate", "--detector", "pds"], ["pdsp", "pdsp-data"]),
        (["process", "a"], ["a b.npz"]),
        (["process", "-o", "a"], ["a b.npz"]),
        (["process", "--threads", "a"], []),
    ],
)
def test_bash_completes(share, tmp_path, words, expected):
    (tmp_path / "a b.npz").touch()
    script = 'source "$0"; COMP_WORDS=(wirespeed "$@") COMP_CWORD=$#; _wirespeed; printf "%s\\n" "${COMPREPLY[@]}"'
    command = ["bash", "-c", script, share / "bash-completion/completions/wirespeed", *words]
    offered = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert list(filter(None, offered.splitlines())) == expected


def test_zsh_completes(share, tmp_path):
    script = r"""
        zmodload zsh/zpty
        zpty shell zsh -f
        zpty -w shell "fpath+=(${(q)1}); autoload compinit; compinit -u -D; wirespeed() { echo given: \$@ :end }"
        zpty -w shell $'wirespeed ben\t--scen\tsing\t--detector pds\t'
        zpty -r shell line '*given: b*:end*'
        print -r -- $line
    """
    command = ["zsh", "-fc", script, "zsh", share / "zsh/site-functions"]
    shown = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True, timeout=120).stdout
    assert "given: bench --scenario single-stream --detector pdsp :end" in shown
