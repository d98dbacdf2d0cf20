#pragma once

#include "core/buffer.hpp"

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace wirespeed {

using Shape = std::vector<std::int64_t>;

/// As NumPy prints it: "(3,)", "(2560, 6000)".
std::string to_string(Shape const& shape);

/// NumPy's type of an element, without its byte order.
struct ElementType {
    char kind; ///< 'b', 'i', 'u' or 'f'
    int size;  ///< bytes

    template <class T>
    static constexpr ElementType of()
    {
        char const integer_kind = std::is_signed_v<T> ? 'i' : 'u';
        return {std::is_same_v<T, bool> ? 'b' : std::is_floating_point_v<T> ? 'f' : integer_kind, sizeof(T)};
    }

    bool operator==(ElementType const&) const = default;
};

/// What comes before the elements in a .npy file, for C order.
/// \param bytes  its length, if that was fixed before the shape was known; 128 are enough for one axis
std::string npy_header(ElementType type, Shape const& shape, std::size_t bytes = 0);

/// The shape that the first bytes of a .npy file state.
Shape npy_shape(Bytes start);

/// The content of a .npy file, with its elements aligned and in this machine's byte order.
class NpyArray {
  public:
    /// Takes the file's bytes. Refuses anything but a whole array of real numbers.
    explicit NpyArray(Buffer file);

    /// A new array in C order, to be filled through `elements`.
    NpyArray(ElementType type, Shape shape, std::pmr::memory_resource* memory = std::pmr::get_default_resource());

    template <class T>
    static NpyArray of(std::span<T const> values, Shape shape)
    {
        NpyArray array(ElementType::of<T>(), std::move(shape));
        std::ranges::copy(values, array.elements<T>().begin());
        return array;
    }

    ElementType type() const { return type_; }
    Shape const& shape() const { return shape_; }
    bool fortran_order() const { return fortran_order_; }

    /// In the order stored. `T` must be the array's type.
    template <class T>
    std::span<T> elements() const
    {
        return {file_.as<T>(data_offset_), count_};
    }

    /// Returns `use(elements<T>())` for the array's own `T`.
    template <class Use>
    decltype(auto) visit(Use const& use) const
    {
        bool const real = type_.kind == 'f';
        bool const is_signed = type_.kind == 'i';
        switch (type_.size) {
        case 1:
            return is_signed ? use(elements<std::int8_t>()) : use(elements<std::uint8_t>());
        case 2:
            return is_signed ? use(elements<std::int16_t>()) : use(elements<std::uint16_t>());
        case 4:
            return real ? use(elements<float>())
                        : (is_signed ? use(elements<std::int32_t>()) : use(elements<std::uint32_t>()));
        default:
            return real ? use(elements<double>())
                        : (is_signed ? use(elements<std::int64_t>()) : use(elements<std::uint64_t>()));
        }
    }

    /// The elements of an array of at most two dimensions, in C order, whatever their type.
    std::vector<double> reals() const;

    /// The same, refusing any that is not a 32-bit integer.
    std::vector<std::int32_t> integers() const;

    /// The bytes of the .npy file, for an array that was made and not read.
    Buffer into_file() && { return std::move(file_); }

  private:
    Buffer file_;
    std::size_t data_offset_ = 0;
    std::size_t count_ = 0;
    ElementType type_{};
    Shape shape_;
    bool fortran_order_ = false;
};

} // namespace wirespeed
