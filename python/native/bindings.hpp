#pragma once

#include "core/frame.hpp"
#include "io/npy.hpp"

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

/// The module `wirespeed._native`. It only converts and calls: what users see is the Python beside it, which hands it
/// arrays of the right type and order. No thread holds the GIL while it computes or waits.
namespace wirespeed::python {

namespace nb = nanobind;

using ReleasesGil = nb::call_guard<nb::gil_scoped_release>;

/// [row][tick], on the host or on a CUDA card.
using SampleArray = nb::ndarray<nb::ro, nb::ndim<2>>;
using NumpyArray = nb::ndarray<nb::numpy>;

/// The view lasts as long as `array` does.
Samples samples_of(SampleArray const& array);

/// From, and for, the fields of a `wirespeed.Header`.
FrameInfo info_of(nb::handle header);
nb::dict fields_of(FrameInfo const& info);

/// Refuses a header that has not one channel for each row.
void check_rows(FrameInfo const& info, std::size_t rows);

/// A Python object that keeps `kept` alive.
nb::capsule keeper_of(std::shared_ptr<void const> kept);

/// These views keep `owner` alive.
NumpyArray view_of(Samples const& samples, std::shared_ptr<void const> owner);

template <class T>
NumpyArray view_of(T const* data, std::initializer_list<std::size_t> shape, std::shared_ptr<void const> owner)
{
    return {const_cast<T*>(data), shape, keeper_of(std::move(owner)), {}, nb::dtype<T>()};
}

NumpyArray to_numpy(NpyArray array);

void bind_chain(nb::module_& module);
void bind_files(nb::module_& module);
void bind_simulation(nb::module_& module);
void bind_monitoring(nb::module_& module);

} // namespace wirespeed::python
