"""Makes networks of the production size from the reference material's narrow one. Needs PyTorch."""

import subprocess
import sys
import zipfile
from pathlib import Path


def widened(reference: Path, folder: Path) -> Path:
    """It computes what unet16.ts does, at the production network's cost."""
    path = folder / "unet64.ts"
    if not path.exists():
        subprocess.run(
            [sys.executable, reference / "tools/widen_unet.py", reference / "cases/unet16.ts", path], check=True
        )
    return path


def normalising_per_image(reference: Path, folder: Path) -> Path:
    """The same weights, as a trace in training mode would give them. Its ROIs mean nothing, but its cost is right."""
    path = folder / "unet64-per-image.ts"
    with zipfile.ZipFile(widened(reference, folder)) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            content = source.read(name)
            if name.endswith(".py"):
                content = content.replace(b"running_var, False,", b"running_var, True,")
            target.writestr(name, content)
    return path
