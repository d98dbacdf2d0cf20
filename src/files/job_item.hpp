#pragma once

#include "core/check.hpp"
#include "files/charge_store.hpp"
#include "files/continuous.hpp"
#include "files/job_source.hpp"
#include "files/raw/record.hpp"

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

/// What goes through a job's pipeline.
namespace wirespeed {

/// A frame, with what has become of it so far; or the end of an output.
struct Entry : JobEntry {
    std::shared_ptr<DenseFrame const> adc;
    std::shared_ptr<ChargeStore> charge;
    EncodedFrame encoded;

    // In a raw record whose charge is written anode by anode.
    std::optional<PackedMember> piece;
    bool has_more = false; ///< it brings its piece alone, and a later entry brings the frame

    // In a continuous readout.
    FrameInfo info;
    TickRatio ratio;
    std::int64_t first_tick = 0;
    std::int64_t end_tick = 0;

    bool is_frame() const { return !ends_output && outcome.skipped.empty(); }
    bool is_wanted() const { return is_frame() && !is_done; }
    std::string place() const { return stored.value().place(); }

    /// Reads all of the frame into `adc`.
    void load(EventSink& events);

    /// Runs `work`. If that refuses the frame and the job keeps going, the frame is skipped.
    void attempt(FileJob const& job, auto const& work)
    {
        try {
            work();
        } catch (SetupError const&) {
            throw;
        } catch (InputError const& error) {
            if (!job.keep_going && !is_done) {
                throw;
            }
            outcome.skipped = error.what();
        }
    }
};

/// One anode of a raw record.
struct RecordShare {
    std::shared_ptr<raw::OpenRecord const> record;
    std::shared_ptr<AsyncScope> scope; ///< of the whole frame
    raw::RecordPart part;
    bool is_last = false;
    raw::LoadedPart loaded;
};

/// It starts with one entry. An entry that has to wait for later items leaves with one of those instead.
struct Item {
    std::shared_ptr<void> place; ///< one of the few that bound the job's memory
    std::vector<Entry> entries;
    Taps* dump = nullptr;
    /// It travels to the last stage, so that all that comes before it is still written.
    std::exception_ptr failure;

    // For separate frames.
    std::optional<RecordShare> share;
    std::optional<PendingFrame> pending; ///< it borrows samples from the members above, so it must go first
    ChargeFrame result;

    // In a continuous readout.
    bool ends_readout = false;
    std::vector<Cut> cuts;
    std::vector<ChargeFrame> windows; ///< the result of each cut
};

} // namespace wirespeed
