#pragma once

#include "runtime/gpu/driver.hpp"

#include <optional>
#include <vector>

namespace wirespeed::gpu {

/// Arrays that go to the card in one buffer, since a kernel is given only one besides its arena.
class Tables {
  public:
    /// `values` is only borrowed, until `upload`. One that has been added already keeps its place.
    template <class Range>
    Offset add(Range const& values)
    {
        return add_bytes(std::as_bytes(std::span(values)));
    }

    /// The place of one that has been added.
    Offset find(Bytes values) const;

    /// It is complete on return.
    Buffer upload(Driver& driver) const;

  private:
    Offset add_bytes(Bytes bytes);
    std::optional<Offset> place_of(Bytes bytes) const;

    std::vector<std::pair<Offset, Bytes>> pieces_;
    Offset size_ = 0;
};

} // namespace wirespeed::gpu
