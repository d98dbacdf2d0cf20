#include "runtime/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <stdexcept>
#include <vector>

namespace wirespeed {
namespace {

/// The size of `arrays` if it is not among them.
std::size_t position_of(ArrayRef const& array, std::vector<ArrayRef> const& arrays)
{
    return std::ranges::find_if(
               arrays, [&](ArrayRef const& other) { return other.index == array.index && other.name == array.name; }) -
           arrays.begin();
}

} // namespace

Layout::Layout(Chain const& chain, FrameShape const& shape, std::vector<ArrayRef> const& inputs,
               std::span<std::size_t const> scratch, std::size_t guard_bytes, bool forks)
    : shape_(shape)
{
    std::vector<Lifetime> lifetimes;
    auto const use = [&](ArrayRef const& array, int step) {
        std::size_t const position = position_of(array, arrays_);
        if (position == arrays_.size()) {
            arrays_.push_back(array);
            lifetimes.push_back({array.bytes + guard_bytes, step, step});
        }
        lifetimes[position].last_step = step;
    };

    for (ArrayRef const& array : inputs) {
        use(array, -1);
    }
    for (std::size_t index = 0; auto const& step : chain.steps) {
        Strand const own = chain.strands[index++];
        if (!step->applies(shape)) {
            continue;
        }
        auto [named, writes] = step->arrays(shape);
        for (ArrayRef const& array : named) {
            if (array.bytes > 0 && position_of(array, arrays_) == arrays_.size()) {
                throw std::logic_error(
                    fmt::format("the step {} reads {} before any has written it", step->name(), array.name));
            }
        }
        named.insert(named.end(), writes.begin(), writes.end());
        for (ArrayRef const& array : named) {
            use(array, step_count());
        }
        steps_.push_back({step.get(), forks ? own : Strand(), std::move(named)});
    }
    for (int step = 0; step < std::ssize(scratch); ++step) {
        steps_[step].scratch_bytes = scratch[step];
        lifetimes.push_back({scratch[step] + guard_bytes, step, step});
    }

    std::ranges::transform(lifetimes, lifetimes.begin(), [&](Lifetime each) { return with_forks(each); });
    ArenaLayout placed = lay_out(lifetimes, 256);
    offsets_ = std::move(placed.offsets);
    offsets_.resize(arrays_.size() + steps_.size());
    bytes_ = placed.size;
}

Lifetime Layout::with_forks(Lifetime lifetime) const
{
    Strand const first = strand(lifetime.first_step);
    Strand const last = strand(lifetime.last_step);
    if (first.fork > 0 && first == last) {
        lifetime.branch = first.branch;
        lifetime.first_in_branch = lifetime.first_step;
        lifetime.last_in_branch = lifetime.last_step;
    }
    for (; first.fork > 0 && strand(lifetime.first_step - 1).fork == first.fork; --lifetime.first_step) {
    }
    for (; last.fork > 0 && strand(lifetime.last_step + 1).fork == last.fork; ++lifetime.last_step) {
    }
    return lifetime;
}

int Layout::steps_using(ArrayRef const& array) const
{
    int last = step_count() - 1;
    for (; last >= 0 && position_of(array, steps_[last].arrays) == steps_[last].arrays.size(); --last) {
    }
    return with_forks({0, last, last}).last_step + 1;
}

std::vector<Layout::Region> Layout::regions(int step) const
{
    std::vector<Region> all = {{"its scratch", scratch_offset(step), steps_[step].scratch_bytes}};
    for (ArrayRef const& array : steps_[step].arrays) {
        all.push_back({array.name, offset(array), arrays_[position_of(array, arrays_)].bytes});
    }
    return all;
}

std::size_t Layout::offset(ArrayRef const& array) const
{
    return offsets_[position_of(array, arrays_)];
}

std::size_t Layout::offset(ArrayRef const& array, int step) const
{
    if (Entry const& entry = steps_[step]; position_of(array, entry.arrays) == entry.arrays.size()) {
        throw std::logic_error(
            fmt::format("the step {} uses {}, which it has not named", entry.step->name(), array.name));
    }
    return offset(array);
}

} // namespace wirespeed
