#include "plan/schedule.hpp"

#include "plan/arena.hpp"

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

} // namespace

Schedule::Schedule(Graph const& graph, Program const& program, Extent image)
{
    std::vector<Extent> const extents = graph.extents(graph.fitting_extent(image)).value();
    constexpr std::size_t alignment = 128;
    ArenaLayout const layout = lay_out(lifetimes(program, extents), alignment);

    auto const place = [&](int tensor) {
        return PlacedTensor{layout.offsets[tensor], extents[program.tensors[tensor].node],
                            program.tensors[tensor].channels};
    };
    auto const place_source = [&](Program::Source const& source) {
        Extent const resampled = extents[source.resampled_node];
        Extent const placed = extents[source.placed_node];
        // A shift, unlike a division, rounds a negative difference down, as Python does.
        return PlacedSource{place(source.tensor),
                            source.resampling,
                            resampled,
                            {(placed.height - resampled.height) >> 1, (placed.width - resampled.width) >> 1}};
    };

    input = place(0);
    for (Program::Step const& step : program.steps) {
        Step& placed =
            steps.emplace_back(Step{.extent = extents[step.sources.front().placed_node], .output = place(step.output)});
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

} // namespace wirespeed
