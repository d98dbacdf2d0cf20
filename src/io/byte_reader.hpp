#pragma once

#include "core/buffer.hpp"
#include "core/check.hpp"

#include <bit>
#include <cstring>
#include <string_view>

namespace wirespeed {

static_assert(std::endian::native == std::endian::little, "every binary format here is little-endian");

/// Walks through untrusted binary data, and refuses to pass its end.
class ByteReader {
  public:
    /// \param what  names the data in that refusal: "the zip directory"
    ByteReader(Bytes bytes, std::string_view what) : rest_(bytes), what_(what) {}

    Bytes rest() const { return rest_; }

    Bytes take(std::size_t count)
    {
        if (count > rest_.size()) {
            refuse("{} is cut short", what_);
        }
        Bytes const taken = rest_.first(count);
        rest_ = rest_.subspan(count);
        return taken;
    }

    template <class T>
    T read()
    {
        T value;
        std::memcpy(&value, take(sizeof value).data(), sizeof value);
        return value;
    }

  private:
    Bytes rest_;
    std::string_view what_;
};

} // namespace wirespeed
