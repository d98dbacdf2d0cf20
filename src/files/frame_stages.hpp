#pragma once

#include "files/job_item.hpp"

#include <deque>
#include <future>
#include <memory>
#include <string>

namespace wirespeed {

/// The stages that turn separate frames into charge, in their order. A raw record goes through them anode by anode,
/// still packed. `read` and `gather` take one item at a time, in order; the others take any number.
class FrameStages {
  public:
    /// \param dump  may be null
    FrameStages(Processor& processor, FileJob const& job, JobSource& source, Taps* dump);

    bool is_over() const { return current_.shares.empty() && !next_.valid() && source_.is_over(); }

    void read(Item& item);
    void load(Item& item) const;
    void submit(Item& item) const;
    void collect(Item& item) const;
    void gather(Item& item);

  private:
    struct Opened {
        Entry entry;
        std::deque<RecordShare> shares; ///< of a raw record: those that are still to be read
    };

    void advance();
    Opened open_next();
    std::deque<RecordShare> share_out(raw::Record const& record) const;

    Processor& processor_;
    FileJob const& job_;
    JobSource& source_;
    Taps* dump_;               ///< null once an item has it
    bool has_anodes_in_order_; ///< each one's channels come after those of all lower idents

    // Of the frame that `read` has come to.
    Opened current_;
    std::shared_ptr<raw::OpenRecord const> record_;
    std::future<Opened> next_; ///< while it is valid, its thread alone uses the source

    // Of the one that `gather` has come to.
    std::shared_ptr<ChargeStore> charge_;
    raw::Damage damage_;
    std::string skipped_;
};

} // namespace wirespeed
