#pragma once

#include "engine/windows.hpp"
#include "io/dense_frame.hpp"

#include <deque>
#include <memory>

namespace wirespeed {

/// Consecutive frames as one unbroken readout: they are cut into windows, whose results are spliced into frames again.

/// One window, with the frames that it lies in.
struct Cut {
    struct Source {
        std::shared_ptr<DenseFrame const> frame;
        std::int64_t start; ///< its first tick in the readout
    };

    Window window;
    std::vector<Source> sources;

    /// Copies the window's samples into a frame of their own. Thread-safe.
    DenseFrame assemble(std::pmr::memory_resource* memory) const;
};

class ReadoutCutter {
  public:
    explicit ReadoutCutter(WindowGrid const& grid) : grid_(grid) {}

    /// Refuses a frame with other channels or another tick than the first one's.
    void add(std::shared_ptr<DenseFrame const> frame);

    /// The windows that the frames so far have decided.
    std::vector<Cut> cut(bool is_over);

    std::int64_t ticks() const { return ticks_; }

  private:
    WindowGrid grid_;
    std::int64_t ticks_ = 0;
    std::deque<Cut::Source> held_;
    std::optional<FrameInfo> first_; ///< with its channels sorted
};

class ReadoutSplicer {
  public:
    explicit ReadoutSplicer(TickRatio ratio) : ratio_(ratio) {}

    /// In the order in which they were cut.
    void add(Window const& window, ChargeFrame result);

    bool reaches(std::int64_t end) const { return end <= covered_; }

    /// The result for the frame that lies between two ticks of the readout. All before it is forgotten.
    ChargeFrame take(FrameInfo const& info, std::int64_t first, std::int64_t end);

  private:
    TickRatio ratio_;
    std::deque<std::pair<Window, ChargeFrame>> results_;
    std::int64_t covered_ = 0;
};

} // namespace wirespeed
