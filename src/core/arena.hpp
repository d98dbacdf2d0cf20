#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace wirespeed {

/// A buffer that is needed from one step to another, both included.
struct Lifetime {
    std::size_t size;
    int first_step;
    int last_step;

    /// If the steps are a fork and it is needed in only one of its branches: which, and that branch's steps.
    int branch = -1;
    int first_in_branch = 0;
    int last_in_branch = 0;
};

struct ArenaLayout {
    std::vector<std::size_t> offsets;
    std::size_t size = 0;
};

/// Places buffers in one block, so that only those that are never needed together overlap.
ArenaLayout lay_out(std::span<Lifetime const> buffers, std::size_t alignment);

} // namespace wirespeed
