#include "runtime/gpu/lanes.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"

#include <algorithm>
#include <limits>

namespace wirespeed::gpu {
namespace {

constexpr std::size_t mebibyte = 1U << 20U;
constexpr std::size_t granule = 4 * mebibyte; // so that a slightly longer frame still fits

} // namespace

Lanes::Lanes(Driver& driver, GpuSettings const& settings) : driver_(driver), budget_(settings.memory_bytes)
{
    for (int index = 0; index < settings.streams; ++index) {
        lanes_.push_back({fmt::format("{} stream {}", driver.facts().info.name, index), driver.new_stream()});
    }
    for (int index = 0; driver.facts().has_one_address_space && index < settings.copy_streams; ++index) {
        copy_streams_.push_back({driver.new_stream(), driver.new_event(), driver.new_event()});
    }
}

std::size_t Lanes::room() const
{
    return std::min(budgeted(), driver_.facts().largest_allocation / granule * granule);
}

std::size_t Lanes::budgeted() const
{
    return budget_ ? (*budget_ - std::min(*budget_, other_bytes())) / granule * granule
                   : std::numeric_limits<std::size_t>::max();
}

Lane& Lanes::take(std::size_t bytes)
{
    std::size_t const size = round_up(bytes, granule);
    if (CardFacts const& card = driver_.facts(); size > card.largest_allocation) {
        fail("{} gives at most {} MiB at once, but {} MiB are needed for this frame and network", card.info.name,
             card.largest_allocation / mebibyte, size / mebibyte);
    }
    if (size > budgeted()) {
        throw SetupError(fmt::format("--gpu-memory is {} MiB, but {} MiB are needed for this frame and network",
                                     budget_.value_or(0) / mebibyte, divide_up(other_bytes() + size, mebibyte)));
    }
    Lane& lane = lanes_[turn_++ % std::min(lanes_.size(), budgeted() / size)];
    if (size > lane.arena.size()) {
        if (arena_bytes() - lane.arena.size() + size > budgeted()) {
            release_arenas();
        }
        lane.stream->synchronise();
        lane.arena.reserve(size, driver_.device_memory());
    }
    return lane;
}

CopyStream* Lanes::take_copy_stream(std::size_t bytes, Lane const& lane)
{
    std::size_t const size = round_up(bytes, granule);
    if (copy_streams_.empty() || lanes_.size() * lane.arena.size() + copy_streams_.size() * size > budgeted()) {
        return nullptr;
    }
    CopyStream& copy_stream = copy_streams_[copy_turn_++ % copy_streams_.size()];
    if (size > copy_stream.landing.size()) {
        if (arena_bytes() - copy_stream.landing.size() + size > budgeted()) {
            return nullptr;
        }
        copy_stream.taken->wait();
        copy_stream.landing.reserve(size, driver_.device_memory());
    }
    return &copy_stream;
}

void Lanes::make_way()
{
    if (budget_) {
        release_arenas();
    }
}

std::size_t Lanes::arena_bytes() const
{
    std::size_t bytes = 0;
    for (Lane const& lane : lanes_) {
        bytes += lane.arena.size();
    }
    for (CopyStream const& copy_stream : copy_streams_) {
        bytes += copy_stream.landing.size();
    }
    return bytes;
}

void Lanes::release_arenas()
{
    for (Lane& lane : lanes_) {
        lane.stream->synchronise();
        lane.arena = {};
    }
    for (CopyStream& copy_stream : copy_streams_) {
        copy_stream.landing = {};
    }
}

} // namespace wirespeed::gpu
