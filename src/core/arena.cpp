#include "core/arena.hpp"

#include "core/arithmetic.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>

namespace wirespeed {
namespace {

bool coexist(Lifetime const& a, Lifetime const& b)
{
    bool const take_turns = a.branch >= 0 && a.branch == b.branch &&
                            (a.last_in_branch < b.first_in_branch || b.last_in_branch < a.first_in_branch);
    return a.first_step <= b.last_step && b.first_step <= a.last_step && !take_turns;
}

} // namespace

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
            if (coexist(buffer, other) && start < offset + buffer.size) {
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
