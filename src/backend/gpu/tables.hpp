#pragma once

#include "backend/gpu/driver.hpp"

#include <vector>

namespace wirespeed::gpu {

/// Arrays that go to the card in one buffer, since a kernel is given only one besides its arena.
class Tables {
  public:
    /// `values` is only borrowed, until `upload`.
    template <class Range>
    Offset add(Range const& values)
    {
        return add_bytes(std::as_bytes(std::span(values)));
    }

    /// It is complete on return.
    Buffer upload(Driver& driver) const;

  private:
    Offset add_bytes(Bytes bytes);

    std::vector<std::pair<Offset, Bytes>> pieces_;
    Offset size_ = 0;
};

} // namespace wirespeed::gpu
