"""Runs clang-tidy on all of our C++ that a build compiles, in the build's own batches. Usage: tidy.py BUILD"""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def our_files(build: Path) -> list[str]:
    """The longest first, so that the threads end together."""
    entries = json.loads((build / "compile_commands.json").read_text())
    ours = {entry["file"] for entry in entries if not re.search(r"/(nanobind|jsonnet)[\w-]*\.dir/", entry["command"])}
    files = [file for file in ours if file.endswith((".cpp", ".cxx"))]
    return sorted(files, key=lambda file: -Path(file).read_text().count("#include"))


def findings(build: Path, file: str) -> str:
    options = [f"--config-file={ROOT}/.clang-tidy", f"-p={build}", "--extra-arg=-Wno-unknown-warning-option"]
    done = subprocess.run(["clang-tidy-16", "--quiet", *options, file], capture_output=True, text=True)
    return (done.stdout or done.stderr) if done.returncode != 0 else ""


def main() -> int:
    build = Path(sys.argv[1])
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report = "".join(pool.map(partial(findings, build), our_files(build)))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    raise SystemExit(main())
