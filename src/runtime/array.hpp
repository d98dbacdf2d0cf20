#pragma once

#include "core/arithmetic.hpp"

#include <algorithm>
#include <cassert>
#include <string_view>

namespace wirespeed {

/// An Array of any type. Two with the same name and index are the same memory.
struct ArrayRef {
    std::string_view name;
    int index;         ///< among those of its name: a plane, say
    std::size_t bytes; ///< of the whole array
};

/// Describes a [row][column] array in a frame's arena, or some of its rows. It is the same on every device, and holds
/// whatever was there before until a step writes it.
template <class T>
class Array : public ArrayRef {
  public:
    /// \param pitch  elements from one row to the next; by default, `columns`
    Array(std::string_view array_name, int array_index, int rows, int columns, int pitch = 0)
        : ArrayRef{array_name, array_index, sizeof(T) * rows * std::max(columns, pitch)}, rows_(rows),
          columns_(columns), pitch_(std::max(columns, pitch))
    {
    }

    int first_row() const { return first_row_; }
    int rows() const { return rows_; }
    int columns() const { return columns_; }
    int pitch() const { return pitch_; }
    /// Bytes from the start of the whole array.
    std::size_t start() const { return sizeof(T) * first_row_ * pitch_; }

    Array row_range(int first, int count) const
    {
        assert(first >= 0 && first + count <= rows_);
        Array range = *this;
        range.first_row_ += first;
        range.rows_ = count;
        return range;
    }

  private:
    int first_row_ = 0;
    int rows_;
    int columns_;
    int pitch_;
};

/// A pitch at which every row starts a GPU's cache line, and suits any vector instruction.
template <class T>
constexpr int aligned_pitch(int columns)
{
    return round_up(columns, static_cast<int>(128 / sizeof(T)));
}

} // namespace wirespeed
