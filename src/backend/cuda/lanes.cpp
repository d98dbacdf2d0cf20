#include "backend/cuda/lanes.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"

#include <algorithm>
#include <limits>

namespace wirespeed::cuda {
namespace {

constexpr std::size_t mebibyte = 1U << 20U;
constexpr std::size_t granule = 4 * mebibyte; // so that a slightly longer frame still fits

} // namespace

Lanes::Lanes(std::string const& device, GpuSettings const& settings, std::size_t overhead)
    : budget_(settings.memory_bytes), overhead_(overhead), copiers_(settings.copy_streams)
{
    for (int index = 0; index < settings.streams; ++index) {
        lanes_.push_back({fmt::format("{} stream {}", device, index)});
    }
}

std::size_t Lanes::room() const
{
    return budget_ ? (*budget_ - std::min(*budget_, other_bytes())) / granule * granule
                   : std::numeric_limits<std::size_t>::max();
}

Lane& Lanes::take(std::size_t bytes)
{
    std::size_t const size = round_up(bytes, granule);
    if (size > room()) {
        refuse("--gpu-memory is {} MiB, but {} MiB are needed for this frame and network",
               budget_.value_or(0) / mebibyte, divide_up(other_bytes() + size, mebibyte));
    }
    Lane& lane = lanes_[turn_++ % std::min(lanes_.size(), room() / size)];
    if (size > lane.arena.size()) {
        if (arena_bytes() - lane.arena.size() + size > room()) {
            release_arenas();
        }
        check(cudaStreamSynchronize(lane.stream.get()), "processing the frame");
        lane.arena.reserve(size, device_memory());
    }
    return lane;
}

Copier* Lanes::take_copier(std::size_t bytes)
{
    if (copiers_.empty()) {
        return nullptr;
    }
    Copier& copier = copiers_[copier_turn_++ % copiers_.size()];
    if (bytes > copier.landing.size()) {
        make_way();
        check(cudaEventSynchronize(copier.taken.get()), "copying the frame");
        copier.landing.reserve(round_up(bytes, granule), device_memory());
    }
    return &copier;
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
    return bytes;
}

void Lanes::release_arenas()
{
    for (Lane& lane : lanes_) {
        check(cudaStreamSynchronize(lane.stream.get()), "processing the frame");
        lane.arena = {};
    }
}

} // namespace wirespeed::cuda
