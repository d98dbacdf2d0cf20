import os
import sys
from pathlib import Path

from frames import ROOT

BUILD = Path(os.environ.get("WIRESPEED_PROGRAM", ROOT / "build/bin/wirespeed")).resolve().parents[1]
sys.path.insert(0, str(BUILD / "python"))
