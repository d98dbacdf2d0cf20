#include "steps/coherent/coherent.hpp"

#include "runtime/gpu/recorder.hpp"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

namespace wirespeed::steps {
namespace {

/// Batcher's merge exchange.
std::vector<RemoveCoherent::Comparison> sorting_network(unsigned size)
{
    std::vector<RemoveCoherent::Comparison> comparisons;
    unsigned const half = std::bit_ceil(size) / 2;
    for (unsigned bit = half; bit > 0; bit /= 2) {
        for (unsigned span = 2 * half; span > bit; span /= 2) {
            bool const is_first_pass = span == 2 * half;
            unsigned const distance = is_first_pass ? bit : span - bit;
            for (unsigned low = 0; low + distance < size; ++low) {
                if (((low & bit) == 0) == is_first_pass) {
                    comparisons.push_back({static_cast<std::uint8_t>(low), static_cast<std::uint8_t>(low + distance)});
                }
            }
        }
    }
    return comparisons;
}

} // namespace

RemoveCoherent::RemoveCoherent(std::shared_ptr<AnodeRows const> rows)
    : SurveyedStep("coherent", std::move(rows)), removal_(rows_->anode->preset.coherent_removal.value())
{
    for (std::vector<int> const& group : rows_->anode->noise_groups) {
        for (int const row : group) {
            list_.push_back({row, static_cast<int>(row == group.front())});
        }
        sorted_size_ = std::max(sorted_size_, static_cast<int>(group.size()));
    }
    sorting_ = sorting_network(sorted_size_);
}

void RemoveCoherent::record(gpu::Recorder& gpu) const
{
    int const places = static_cast<int>(list_.size());
    int const slots = divide_up(places, rules::least_group);
    int const ticks = gpu.shape().recorded_ticks;
    int const cells = ticks / 4;
    int const words = word_count(divide_up(ticks, 4));
    gpu::RemovalPass const pass{.rows = surveyed(gpu),
                                .list = gpu.table(list_),
                                .live_rows = gpu.scratch<int>(1, places).start,
                                .links = gpu.scratch<rules::Link>(1, places).start,
                                .verdicts = gpu.scratch<int>(1, places).start,
                                .couplings = gpu.scratch<rules::Coupling>(1, places).start,
                                .slots = gpu.scratch<int>(1, places).start,
                                .loud = gpu.scratch<MaskWord>(places, words),
                                .unused = gpu.scratch<MaskWord>(places, words),
                                .groups = gpu.scratch<gpu::FoundGroup>(1, slots).start,
                                .medians = gpu.scratch<float>(slots, cells, aligned_pitch<float>(cells)),
                                .strays = gpu.scratch<MaskWord>(slots, words),
                                .common = gpu.scratch<float>(slots, ticks, aligned_pitch<float>(ticks)),
                                .bridged = gpu.scratch<float>(slots, ticks, aligned_pitch<float>(ticks)),
                                .places = places,
                                .largest_group = sorted_size_,
                                .protection_sigmas = removal_.protection_sigmas,
                                .least_protection = removal_.least_protection,
                                .most_protection = removal_.most_protection,
                                .protection_cells = divide_up(removal_.protection_ticks, 4)};
    gpu.launch(gpu::link_rows, {places}, pass);
    gpu.launch(gpu::judge_links, gpu.over(1, places), pass);
    gpu.launch(gpu::find_groups, {slots}, pass);
    int const batches = divide_up<int>(slots, gpu::slots_per_block);
    int const sorters = gpu.small_blocks(slots, 128).threads;
    gpu.launch(sorted_size_ <= gpu::sorted_rows ? gpu::take_medians : gpu::take_wide_medians,
               {batches, divide_up(cells, sorters), sorters}, pass);
    gpu.launch(gpu::weigh_groups, {slots}, pass);
    gpu.launch(gpu::couple_rows, {places}, pass);
    gpu.launch(gpu::widen_signal, gpu.small_blocks(places), pass);
    gpu.launch(gpu::estimate_common,
               {batches, divide_up(ticks, 4 * sorters), sorters, sizeof(gpu::Contribution) * sorted_size_}, pass);
    gpu.launch(gpu::bridge_common, gpu.over(batches, divide_up(ticks, 4)), pass);
    gpu.launch(gpu::subtract_common, {places}, pass);
}

} // namespace wirespeed::steps
