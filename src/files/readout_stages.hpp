#pragma once

#include "files/job_item.hpp"

#include <cstdint>
#include <deque>
#include <optional>
#include <utility>

namespace wirespeed {

/// The stages that turn the frames of a continuous readout into charge, in their order. `load` and `compute` take any
/// number of items at a time; the others take one, in order.
class ReadoutStages {
  public:
    /// \param dump  may be null
    ReadoutStages(Processor& processor, FileJob const& job, JobSource& source, Taps* dump)
        : processor_(processor), job_(job), source_(source), dump_(dump)
    {
    }

    bool is_over() const { return source_.is_over(); }

    void read(Item& item);
    void load(Item& item) const;
    /// A frame that is skipped breaks the readout, and the next one starts another.
    void cut(Item& item);
    void compute(Item& item) const;
    void splice(Item& item);

  private:
    /// Warns of a frame that does not begin where the one before ended.
    void check_follows(Entry& entry, int ticks);

    Processor& processor_;
    FileJob const& job_;
    JobSource& source_;
    Taps* dump_; ///< null once an item has it

    std::optional<ReadoutCutter> cutter_;
    std::deque<std::pair<std::int64_t, std::int64_t>> wanted_; ///< the ticks of frames that are still to be written
    std::optional<long double> end_ns_; ///< of the readout so far; a double could not hold the DAQ's clock
    bool has_told_of_gap_ = false;
    std::optional<ReadoutSplicer> splicer_;
    std::deque<Entry> waiting_;
};

} // namespace wirespeed
