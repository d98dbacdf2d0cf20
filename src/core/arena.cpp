#include "core/arena.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

namespace wirespeed {

// The largest go first, each into the lowest gap that holds it.
ArenaLayout lay_out(std::span<Lifetime const> buffers, std::size_t alignment)
{
    std::vector<std::size_t> order(buffers.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return buffers[index].size; });

    ArenaLayout layout{std::vector<std::size_t>(buffers.size())};
    std::multimap<std::size_t, Lifetime> placed; // by offset
    for (std::size_t const index : order) {
        Lifetime const& buffer = buffers[index];
        std::size_t offset = 0;
        for (auto const& [start, other] : placed) {
            bool const coexists = other.first_step <= buffer.last_step && buffer.first_step <= other.last_step;
            if (coexists && start < offset + buffer.size) {
                offset = std::max(offset, round_up(start + other.size, alignment));
            }
        }
        placed.emplace(offset, buffer);
        layout.offsets[index] = offset;
        layout.size = std::max(layout.size, offset + buffer.size);
    }
    return layout;
}

} // namespace wirespeed
