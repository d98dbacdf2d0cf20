"""Brings users' arrays into the forms that the library takes, copying only where it must."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._native import InputError

DLPACK_CUDA = 2
DLPACK_LEGACY_STREAM = 1


def card_of(array: Any) -> int | None:
    """The number of the CUDA card in whose memory `array` is."""
    kind, number = array.__dlpack_device__() if hasattr(array, "__dlpack_device__") else (None, 0)
    return int(number) if kind == DLPACK_CUDA else None


def check_rank(shape: tuple[int, ...]) -> None:
    if len(shape) != 2:
        raise InputError(f"the samples' shape is {tuple(shape)}, but it should be (channels, ticks)")


def card_samples(array: Any) -> object:
    """A DLPack capsule. The array's own library makes the default stream wait for the work that fills it."""
    check_rank(array.shape)
    return array.__dlpack__(stream=DLPACK_LEGACY_STREAM)


def host_samples(array: ArrayLike) -> NDArray[np.int16] | NDArray[np.float32]:
    """In C or Fortran order, and of the type that the same numbers get when they are read from a file."""
    if card_of(array) is not None:
        raise InputError("these samples are on a GPU, but are needed on the host")
    samples = np.asarray(array)
    check_rank(samples.shape)
    if samples.dtype.kind not in "biuf":
        raise InputError(f"the samples are of type {samples.dtype}, but should be real numbers")
    kind = samples.dtype.newbyteorder("=")
    if kind not in (np.int16, np.float32):
        kind = np.dtype(np.int16 if are_whole(samples, np.iinfo(np.int16).max) else np.float32)
    return np.require(samples, kind, ["ALIGNED", "F" if samples.flags.f_contiguous else "C"])


def are_whole(values: NDArray[Any], limit: int) -> bool:
    if values.dtype.kind not in "biuf":
        return False
    is_within = -limit <= values.min(initial=0).item() and values.max(initial=0).item() <= limit
    return is_within and (values.dtype.kind != "f" or bool((values == np.trunc(values)).all()))


def integers(values: ArrayLike, what: str, columns: int | None = None) -> NDArray[np.int32]:
    """A flat list, or rows of so many columns."""
    array = np.asarray(values)
    row = () if columns is None else (columns,)
    if array.size > 0 and (array.ndim == 0 or array.shape[1:] != row):
        raise InputError(f"{what}: the shape is {array.shape}, but it should be (n,{f' {columns}' if row else ''})")
    if not are_whole(array, np.iinfo(np.int32).max):
        raise InputError(f"{what}: not all are 32-bit integers")
    return np.ascontiguousarray(array, np.int32).reshape(-1, *row)


def importer_for(example: Any) -> Callable[[object], Any]:
    """What turns an object that speaks DLPack into an array of the library that `example` is from."""
    libraries = [sys.modules.get(kind.__module__.partition(".")[0]) for kind in type(example).__mro__]
    if hasattr(example, "__array_namespace__"):
        libraries.insert(0, example.__array_namespace__())
    importers = (getattr(library, "from_dlpack", None) for library in libraries)
    return next(filter(None, importers), lambda exported: exported)
