#include "io/npy.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "io/byte_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cassert>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace wirespeed {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

/// What follows `key` and its colon in the header, which is a Python dict.
std::string_view value_of(std::string_view header, std::string_view key)
{
    std::size_t const start = header.find_first_not_of("'\": ", std::min(header.find(key), header.size()) + key.size());
    if (start == std::string_view::npos) {
        refuse("its .npy header has no \"{}\"", key);
    }
    return header.substr(start);
}

struct Descriptor {
    ElementType type;
    bool big_endian;
};

Descriptor parse_descriptor(std::string_view value)
{
    std::string_view const name = value.substr(0, value.find_first_of("'\""));
    std::string_view const code = name.substr(std::min(name.find_first_not_of("<>|="), name.size()));
    for (std::string_view const known : {"b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"}) {
        if (code == known) {
            return {{code[0], code[1] - '0'}, name.starts_with('>')};
        }
    }
    refuse("its dtype is {}, but only integers and 32- or 64-bit floats can be read",
           name.starts_with('[') ? "structured" : fmt::format("\"{:.20}\"", name));
}

Shape parse_shape(std::string_view value)
{
    std::size_t const end = value.find(')');
    if (!value.starts_with('(') || end == std::string_view::npos) {
        refuse("its .npy header has no readable shape");
    }
    Shape shape;
    // "L" follows a long integer of Python 2.
    for (std::size_t at = 1; (at = value.find_first_not_of(", L", at)) < end;) {
        auto const [next, error] = std::from_chars(&value[at], &value[end], shape.emplace_back());
        if (error != std::errc() || shape.back() < 0) {
            refuse("its .npy header has no readable shape");
        }
        at = next - value.data();
    }
    return shape;
}

/// In floating point, where a hostile shape cannot overflow.
double element_count(Shape const& shape)
{
    double count = 1;
    for (std::int64_t const extent : shape) {
        count *= static_cast<double>(extent);
    }
    return count;
}

/// Reads up to the elements, and gives the header's dict.
std::string_view read_header(ByteReader& reader)
{
    if (!as_text(reader.rest()).starts_with(magic)) {
        refuse("it is not a NumPy array (.npy)");
    }
    reader.take(magic.size());
    bool const version_1 = reader.take(2)[0] == std::byte{1};
    return as_text(reader.take(version_1 ? reader.read<std::uint16_t>() : reader.read<std::uint32_t>()));
}

} // namespace

Shape npy_shape(Bytes start)
{
    ByteReader reader(start, "its .npy header");
    return parse_shape(value_of(read_header(reader), "shape"));
}

std::string to_string(Shape const& shape)
{
    return fmt::format("({}{})", fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
}

NpyArray::NpyArray(Buffer file) : file_(std::move(file))
{
    ByteReader reader(file_.bytes(), "its .npy header");
    std::string_view const header = read_header(reader);
    auto const [type, big_endian] = parse_descriptor(value_of(header, "descr"));
    type_ = type;
    shape_ = parse_shape(value_of(header, "shape"));
    fortran_order_ = value_of(header, "fortran_order").starts_with("True");

    std::size_t const stored = reader.rest().size();
    if (double const needed = element_count(shape_) * type.size; needed > static_cast<double>(stored)) {
        refuse("it is cut short: shape {} needs {:.0f} bytes, but {} are there", to_string(shape_), needed, stored);
    }
    count_ = static_cast<std::size_t>(element_count(shape_));
    data_offset_ = file_.size() - stored;
    if (std::size_t const excess = data_offset_ % type.size; excess != 0) { // some writers do not pad the header
        data_offset_ -= excess;
        std::memmove(file_.data() + data_offset_, reader.rest().data(), stored);
    }
    for (std::size_t index = 0; big_endian && index < count_; ++index) {
        std::ranges::reverse(file_.bytes().subspan(data_offset_ + index * type.size, type.size));
    }
}

std::string npy_header(ElementType type, Shape const& shape, std::size_t bytes)
{
    std::string const dict = fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
                                         type.size == 1 ? '|' : '<', type.kind, type.size, to_string(shape));
    constexpr std::size_t preamble = magic.size() + 4; // with the version, 1.0, and the header's length
    std::size_t length = round_up(preamble + dict.size() + 1, Buffer::alignment) - preamble;
    // In a tar, Wire-Cell up to 0.36.1 loses the member after one that fills its last block.
    if ((preamble + length + static_cast<std::uint64_t>(element_count(shape)) * type.size) % 512 == 0) {
        length += Buffer::alignment;
    }
    length = bytes > 0 ? bytes - preamble : length;
    return fmt::format("{}\1{}{}{}{:{}}\n", magic, '\0', static_cast<char>(length % 256),
                       static_cast<char>(length / 256), dict, length - 1);
}

NpyArray::NpyArray(ElementType type, Shape shape, std::pmr::memory_resource* memory)
    : count_(static_cast<std::size_t>(element_count(shape))), type_(type), shape_(std::move(shape))
{
    std::string const header = npy_header(type, shape_);
    data_offset_ = header.size();
    file_ = Buffer(data_offset_ + count_ * type.size, memory);
    std::ranges::copy(header, file_.as<char>());
}

std::vector<double> NpyArray::reals() const
{
    assert(shape_.size() <= 2);
    bool const transposed = fortran_order_ && shape_.size() == 2;
    return visit([&](auto stored) {
        std::vector<double> values(count_);
        for (std::size_t index = 0; index < count_; ++index) {
            std::size_t const source = transposed ? index % shape_[1] * shape_[0] + index / shape_[1] : index;
            values[index] = static_cast<double>(stored[source]);
        }
        return values;
    });
}

std::vector<std::int32_t> NpyArray::integers() const
{
    std::vector<std::int32_t> values;
    for (double const value : reals()) {
        if (value != std::trunc(value) || std::abs(value) > std::numeric_limits<std::int32_t>::max()) {
            refuse("it holds {}, where a 32-bit integer belongs", value);
        }
        values.push_back(static_cast<std::int32_t>(value));
    }
    return values;
}

} // namespace wirespeed
