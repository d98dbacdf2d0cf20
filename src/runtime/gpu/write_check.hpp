#pragma once

#include "runtime/gpu/stream.hpp"
#include "runtime/layout.hpp"

#include <vector>

namespace wirespeed::gpu {

/// Finds a kernel that writes outside its step's arrays. They share one allocation, so no sanitizer could.
class WriteCheck {
  public:
    /// What the layout must leave free after each array.
    static constexpr std::size_t guard_bytes = 1024;

    /// Before the step: it fills the guard zones, and keeps a copy of the arena.
    WriteCheck(Queue const& queue, Layout const& layout, int step);

    /// After it. Throws std::logic_error if any byte has changed that is not the step's own.
    void verify() const;

  private:
    /// With the step's own bytes as zeros.
    std::vector<std::byte> others_bytes() const;

    Queue const& queue_;
    Layout const& layout_;
    int step_;
    std::vector<std::byte> before_;
};

} // namespace wirespeed::gpu
