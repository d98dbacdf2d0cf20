#pragma once

#include <cassert>
#include <cstddef>
#include <span>
#include <vector>

namespace wirespeed {

/// Borrows a row-major array in host memory.
template <class T>
class MatrixView {
  public:
    MatrixView() = default;
    MatrixView(T* data, int rows, int columns) : data_(data), rows_(rows), columns_(columns) {}

    // NOLINTNEXTLINE(google-explicit-constructor): adds const, as a pointer would
    operator MatrixView<T const>() const { return {data_, rows_, columns_}; }

    int rows() const { return rows_; }
    int columns() const { return columns_; }
    T* data() const { return data_; }
    std::span<T> flat() const { return {data_, offset(rows_)}; }

    std::span<T> operator[](int row) const
    {
        assert(row >= 0 && row < rows_);
        return {data_ + offset(row), static_cast<std::size_t>(columns_)};
    }

    MatrixView row_range(int first, int count) const
    {
        assert(first >= 0 && first + count <= rows_);
        return {data_ + offset(first), count, columns_};
    }

  private:
    std::size_t offset(int row) const { return static_cast<std::size_t>(row) * columns_; }

    T* data_ = nullptr;
    int rows_ = 0;
    int columns_ = 0;
};

/// Owns a row-major array, which starts as zeros.
template <class T>
class Matrix {
  public:
    Matrix() = default;
    Matrix(int rows, int columns) : values_(static_cast<std::size_t>(rows) * columns), rows_(rows), columns_(columns) {}

    int rows() const { return rows_; }
    int columns() const { return columns_; }
    MatrixView<T> view() { return {values_.data(), rows_, columns_}; }
    MatrixView<T const> view() const { return {values_.data(), rows_, columns_}; }
    std::span<T> flat() { return values_; }
    std::span<T const> flat() const { return values_; }
    std::span<T> operator[](int row) { return view()[row]; }
    std::span<T const> operator[](int row) const { return view()[row]; }

    bool operator==(Matrix const&) const = default;

  private:
    std::vector<T> values_;
    int rows_ = 0;
    int columns_ = 0;
};

} // namespace wirespeed
