#pragma once

#include "core/arena.hpp"
#include "runtime/step.hpp"

#include <span>
#include <stdexcept>
#include <vector>

namespace wirespeed {

/// The steps that frames of one shape go through, and where their arrays lie in one arena. Arrays that are never
/// needed together share their place. A step that misstates its arrays is our own bug, and throws std::logic_error.
class Layout {
  public:
    /// \param inputs   arrays that are filled before the first step
    /// \param scratch  bytes that each step needs for itself alone; empty for none
    /// \param guard_bytes  left free after each array, and each step's scratch
    /// \param forks  whether the branches of a fork may run at the same time
    Layout(Chain const& chain, FrameShape const& shape, std::vector<ArrayRef> const& inputs = {},
           std::span<std::size_t const> scratch = {}, std::size_t guard_bytes = 0, bool forks = false);

    struct Region {
        std::string_view name;
        std::size_t offset;
        std::size_t bytes;
    };

    /// All that a step may touch: the arrays that it names, and its scratch.
    std::vector<Region> regions(int step) const;

    FrameShape const& shape() const { return shape_; }
    int step_count() const { return static_cast<int>(steps_.size()); }
    Step const& step(int index) const { return *steps_[index].step; }
    /// Outside any fork, unless this layout allows them.
    Strand strand(int index) const { return index >= 0 && index < step_count() ? steps_[index].strand : Strand(); }

    /// How many steps have run once the last that names an array has, with the rest of its fork.
    int steps_using(ArrayRef const& array) const;

    /// All offsets are in bytes.
    std::size_t offset(ArrayRef const& array) const;
    /// The same, for a step that must have named it.
    std::size_t offset(ArrayRef const& array, int step) const;
    std::size_t scratch_offset(int step) const { return offsets_[arrays_.size() + step]; }
    std::size_t bytes() const { return bytes_; }

  private:
    struct Entry {
        Step const* step;
        Strand strand;
        std::vector<ArrayRef> arrays;
        std::size_t scratch_bytes = 0;
    };

    Lifetime with_forks(Lifetime lifetime) const;

    FrameShape shape_;
    std::vector<Entry> steps_;
    std::vector<ArrayRef> arrays_;
    std::vector<std::size_t> offsets_; ///< of the arrays, and then of each step's scratch
    std::size_t bytes_ = 0;
};

} // namespace wirespeed
