#pragma once

#include "runtime/frame_job.hpp"

#include <cstddef>
#include <functional>
#include <optional>
#include <string_view>

namespace wirespeed {

/// Takes a frame's stage arrays off its device, for tests and `--dump`.
class Dump {
  public:
    /// Copies one row after another into `target`, once the steps so far have finished.
    using Reader =
        std::function<void(ArrayRef const& array, std::size_t start, std::size_t pitch, MatrixView<std::byte> target)>;

    Dump(FrameJob const& job, FrameShape const& shape, Reader reader)
        : job_(job), shape_(shape), reader_(std::move(reader))
    {
    }

    FrameJob const& job() const { return job_; }
    FrameShape const& shape() const { return shape_; }

    template <class T>
    Matrix<T> read(Array<T> const& array) const
    {
        Matrix<T> copy(array.rows(), array.columns());
        reader_(array, array.start(), sizeof(T) * array.pitch(),
                {reinterpret_cast<std::byte*>(copy.flat().data()), copy.rows(),
                 static_cast<int>(sizeof(T)) * copy.columns()});
        return copy;
    }

    /// These two store an array as "<stage>_<plane's name>", or as `stage` alone if it belongs to no plane.
    template <class T>
    void store(std::string_view stage, std::optional<int> plane, Matrix<T> const& values)
    {
        store(stage, plane, NpyArray::of(values.flat(), {values.rows(), values.columns()}));
    }
    void store_mask(std::string_view stage, int plane, Matrix<MaskWord> const& slices);

  private:
    void store(std::string_view stage, std::optional<int> plane, NpyArray array);

    FrameJob const& job_;
    FrameShape const& shape_;
    Reader reader_;
};

} // namespace wirespeed
