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
OTHERS_TARGETS = ("nanobind", "jsonnet", "wirespeed_triton_messages")
# CLI11 is the slowest header.
CHECKED_WITH = dict.fromkeys(["wirespeed_options", "wirespeed_frame_time", "wirespeed_plain_read"], "wirespeed_cli")


def batches(build: Path) -> list[tuple[list[str], list[str]]]:
    """Each target's compiler flags and files; the most files first."""
    found: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        target = Path(words[words.index("-o") + 1].partition(".dir/")[0]).name
        if entry["file"].endswith((".cpp", ".cxx")) and not target.startswith(OTHERS_TARGETS):
            flags, files = found[CHECKED_WITH.get(target, target)]
            flags += words[1 : words.index("-o")]
            files.append(entry["file"])
    return sorted(found.values(), key=lambda batch: -len(batch[1]))


def findings(flags: list[str], files: list[str]) -> str:
    with tempfile.NamedTemporaryFile("w", suffix=".cpp") as whole:
        for index, file in enumerate(files):
            whole.write(f'#define main main_{index}\n#include "{file}"\n#undef main\n')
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
