#include "runtime/gpu/write_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <stdexcept>

namespace wirespeed::gpu {

WriteCheck::WriteCheck(Queue const& queue, Layout const& layout, int step) : queue_(queue), layout_(layout), step_(step)
{
    std::vector const pattern(guard_bytes, std::byte{0xA5});
    for (Layout::Region const& region : layout.regions(step)) {
        queue.stream.send(pattern.data(), queue.at(region.offset + region.bytes), {guard_bytes});
    }
    before_ = others_bytes();
}

void WriteCheck::verify() const
{
    std::size_t const changed = std::ranges::mismatch(before_, others_bytes()).in1 - before_.begin();
    if (changed == before_.size()) {
        return;
    }
    Layout::Region nearest{"the arena's start", 0, 0};
    for (Layout::Region const& region : layout_.regions(step_)) {
        nearest = region.offset <= changed && region.offset >= nearest.offset ? region : nearest;
    }
    throw std::logic_error(fmt::format("the step {} writes {} bytes beyond {}", layout_.step(step_).name(),
                                       changed - nearest.offset - nearest.bytes, nearest.name));
}

std::vector<std::byte> WriteCheck::others_bytes() const
{
    std::vector<std::byte> bytes(layout_.bytes());
    queue_.stream.fetch(queue_.at(0), bytes.data(), {bytes.size()});
    queue_.stream.synchronise();
    for (Layout::Region const& region : layout_.regions(step_)) {
        std::ranges::fill(std::span(bytes).subspan(region.offset, region.bytes), std::byte{0});
    }
    return bytes;
}

} // namespace wirespeed::gpu
