#pragma once

#include "files/job_item.hpp"

#include <deque>
#include <memory>
#include <string>

namespace wirespeed {

/// The stages that turn separate frames into charge, in their order. A raw record goes through them anode by anode,
/// still packed. `read` and `gather` take one item at a time, in order; the others take any number.
class FrameStages {
  public:
    /// \param dump  may be null
    FrameStages(Processor& processor, FileJob const& job, JobSource& source, Taps* dump);

    bool is_over() const { return shares_.empty() && source_.is_over(); }

    void read(Item& item);
    void load(Item& item) const;
    void submit(Item& item) const;
    void collect(Item& item) const;
    void gather(Item& item);

  private:
    void share_out(raw::Record const& record);

    Processor& processor_;
    FileJob const& job_;
    JobSource& source_;
    Taps* dump_;               ///< null once an item has it
    bool has_anodes_in_order_; ///< each one's channels come after those of all lower idents

    // Of the frame that `read` has come to.
    Entry entry_;
    std::deque<RecordShare> shares_;

    // Of the one that `gather` has come to.
    std::shared_ptr<ChargeStore> charge_;
    raw::Damage damage_;
    std::string skipped_;
};

} // namespace wirespeed
