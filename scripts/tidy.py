"""Runs clang-tidy on all of our C++ that a build compiles. Usage: tidy.py BUILD

Nine tenths of its time goes on libraries' headers, so a target's files are checked together, as one.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OTHERS_TARGETS = ("nanobind", "jsonnet")


def batches(build: Path) -> list[tuple[tuple[str, ...], list[str]]]:
    """Compiler flags, with the files of one target that have them; the most files first."""
    found = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        target = Path(words[words.index("-o") + 1].partition(".dir/")[0]).name
        if entry["file"].endswith((".cpp", ".cxx")) and not target.startswith(OTHERS_TARGETS):
            found[target, tuple(words[1 : words.index("-o")])].append(entry["file"])
    return sorted(((flags, files) for (_, flags), files in found.items()), key=lambda batch: -len(batch[1]))


def findings(flags: tuple[str, ...], files: list[str]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as whole:
        whole.writelines(f'#include "{file}"\n' for file in files)
        whole.flush()
        options = [*flags, "-Wno-unknown-warning-option"]
        command = ["clang-tidy-16", "--quiet", f"--config-file={ROOT}/.clang-tidy", whole.name, "--", *options]
        done = subprocess.run(command, capture_output=True, text=True)
    return (done.stdout or done.stderr) if done.returncode != 0 else ""


def main() -> int:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report = "".join(pool.map(lambda batch: findings(*batch), batches(Path(sys.argv[1]))))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    raise SystemExit(main())
