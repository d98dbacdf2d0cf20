#include "network/schedule.hpp"

#include "core/arena.hpp"
#include "core/arithmetic.hpp"

#include <algorithm>

namespace wirespeed {
namespace {

std::vector<Lifetime> lifetimes(Program const& program, std::vector<Extent> const& extents)
{
    std::vector<Lifetime> result;
    result.reserve(program.tensors.size());
    for (Program::Tensor const& tensor : program.tensors) {
        result.push_back({extents[tensor.node].area() * tensor.channels, 0, 0});
    }
    for (int index = 0; index < std::ssize(program.steps); ++index) {
        Program::Step const& step = program.steps[index];
        result[step.output].first_step = result[step.output].last_step = index;
        for (Program::Source const& source : step.sources) {
            result[source.tensor].last_step = index;
        }
        if (step.addend) {
            result[step.addend->tensor].last_step = index;
        }
    }
    result[program.logits].last_step = static_cast<int>(program.steps.size());
    return result;
}

std::vector<Extent> whole_extents(Graph const& graph, Extent image)
{
    return graph.extents(graph.fitting_extent(image)).value();
}

Schedule in_one_piece(Program const& program, std::vector<Extent> const& whole, int rows)
{
    std::vector<RowSpan> windows(whole.size());
    std::ranges::transform(whole, windows.begin(), [](Extent extent) { return RowSpan{0, extent.height}; });
    return {program, whole, windows, {0, rows}};
}

} // namespace

Schedule::Schedule(Graph const& graph, Program const& program, Extent image)
    : Schedule(in_one_piece(program, whole_extents(graph, image), image.height))
{
}

Schedule::Schedule(Extent image, int channels)
    : rows{0, image.height}, input{0, image, channels}, logits{{image.area() * channels, image, 1}},
      arena_size(image.area() * (channels + 1))
{
}

Schedule::Schedule(Program const& program, std::vector<Extent> const& whole, std::vector<RowSpan> const& windows,
                   RowSpan wanted)
    : rows(wanted), first_row(windows.front().first)
{
    std::vector<Extent> extents = whole;
    for (std::size_t node = 0; node < whole.size(); ++node) {
        extents[node].height = windows[node].size();
    }
    constexpr std::size_t alignment = 128;
    ArenaLayout const layout = lay_out(lifetimes(program, extents), alignment);

    auto const place = [&](int tensor) {
        return PlacedTensor{layout.offsets[tensor], extents[program.tensors[tensor].node],
                            program.tensors[tensor].channels};
    };
    auto const place_source = [&](Program::Source const& source) {
        Extent const resampled = whole[source.resampled_node];
        Extent const placed = whole[source.placed_node];
        int const node = program.tensors[source.tensor].node;
        // A shift, unlike a division, rounds a negative difference down, as Python does.
        return PlacedSource{place(source.tensor),
                            source.resampling,
                            resampled,
                            {((placed.height - resampled.height) >> 1) - windows[source.placed_node].first,
                             (placed.width - resampled.width) >> 1},
                            whole[node],
                            windows[node].first};
    };

    input = place(0);
    for (Program::Step const& step : program.steps) {
        Step& placed = steps.emplace_back(Step{.extent = extents[step.sources.front().placed_node],
                                               .multiplies = step.multiplies,
                                               .activation = step.activation,
                                               .output = place(step.output)});
        for (Program::Source const& source : step.sources) {
            placed.sources.push_back(place_source(source));
        }
        if (step.addend) {
            placed.addend = place_source(*step.addend);
        }
    }
    Extent const by_rows{program.spread.block, 1};
    logits = {place(program.logits), program.spread.block, program.spread.by_columns ? by_rows.swapped() : by_rows};
    arena_size = layout.size;
}

std::vector<Schedule> schedule_in_bands(Graph const& graph, Program const& program, Extent image,
                                        std::size_t most_elements)
{
    constexpr int most_bands = 16; // beyond that, a band is nearly all overlap
    std::vector<Extent> const whole = whole_extents(graph, image);
    std::vector<Schedule> best = {in_one_piece(program, whole, image.height)};
    for (int count = 2; count <= std::min(most_bands, image.height) && arena_size(best) > most_elements; ++count) {
        std::vector<Schedule> bands;
        for (int band = 0; band < count; ++band) {
            RowSpan const wanted{band * image.height / count, (band + 1) * image.height / count};
            if (auto const windows = windows_for(graph, whole, wanted)) {
                bands.emplace_back(program, whole, *windows, wanted);
            }
        }
        if (std::ssize(bands) == count && arena_size(bands) < arena_size(best)) {
            best = std::move(bands);
        }
    }
    return best;
}

std::size_t arena_size(std::vector<Schedule> const& bands)
{
    return std::ranges::max_element(bands, {}, &Schedule::arena_size)->arena_size;
}

} // namespace wirespeed
