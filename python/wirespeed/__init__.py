"""Signal processing for liquid-argon wire chambers: raw waveforms in, ionisation charge out."""

from . import _native
from ._native import Error, InputError
from .files import read_frames, write_frames
from .frames import Frame, Header
from .monitoring import Report, monitor, report
from .processor import Device, Pending, Processor, Result, devices
from .simulation import Event, Score, score, simulate

__version__ = _native.version

__all__ = [
    "Device",
    "Error",
    "Event",
    "Frame",
    "Header",
    "InputError",
    "Pending",
    "Processor",
    "Report",
    "Result",
    "Score",
    "devices",
    "monitor",
    "read_frames",
    "report",
    "score",
    "simulate",
    "write_frames",
]
