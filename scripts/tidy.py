"""Runs clang-tidy on all that a build compiles. Usage: tidy.py BUILD

Nine tenths of its time goes on libraries' headers, so a folder's files are checked together, as one. If their private
names clash, they are checked in halves.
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


def batches(build: Path) -> dict[tuple[str, ...], list[str]]:
    """The files that share their compiler flags, under the folder of their target and those flags."""
    found = defaultdict(list)
    for entry in json.loads((build / "compile_commands.json").read_text()):
        if entry["file"].endswith(".cpp"):
            words = shlex.split(entry["command"])
            target = words[words.index("-o") + 1].partition(".dir/")[0]
            found[target, *words[1 : words.index("-o")]].append(entry["file"])
    return found


def findings(flags: tuple[str, ...], files: list[str]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as whole:
        whole.writelines(f'#include "{file}" // NOLINT(bugprone-suspicious-include)\n' for file in files)
        whole.flush()
        options = [*flags, "-Wno-shadow"]  # one file's names may hide another's; the compiler checks each alone
        command = ["clang-tidy-16", "--quiet", f"--config-file={ROOT}/.clang-tidy", whole.name, "--", *options]
        done = subprocess.run(command, capture_output=True, text=True)
    if "[clang-diagnostic-error]" in done.stdout and len(files) > 1:
        return findings(flags, files[: len(files) // 2]) + findings(flags, files[len(files) // 2 :])
    return (done.stdout or done.stderr) if done.returncode != 0 else ""


def main() -> int:
    work = sorted(batches(Path(sys.argv[1])).items(), key=lambda batch: -len(batch[1]))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        report = "".join(pool.map(lambda batch: findings(batch[0][1:], batch[1]), work))
    print(report, end="")
    return 1 if report else 0


if __name__ == "__main__":
    raise SystemExit(main())
