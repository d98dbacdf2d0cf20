#pragma once

#include "detector/detector.hpp"
#include "runtime/frame_job.hpp"

#include <atomic>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace wirespeed {

/// The part of a frame that belongs to one anode.
struct AnodeShare {
    int ident;
    std::span<std::int32_t const> channels; ///< of the anode's rows
    FrameJob job; ///< its samples are the shortest range of the frame's rows that has all of this anode's
    TickRatio ratio;

    /// As recorded.
    int ticks() const { return job.adc.samples.ticks; }
};

/// A frame, checked and shared out among its anodes.
struct AdmittedFrame {
    FrameInfo info;  ///< with all that is known to be bad among its masks
    int ticks;       ///< its columns
    TickRatio ratio; ///< of the tick that it states, which need not be every anode's
    std::vector<AnodeShare> shares;
};

/// Checks frames, and finds their channels and masks among the anodes' rows. It reads no samples. Thread-safe.
class Admission {
  public:
    /// \param only  the ident of the one anode that is wanted
    Admission(Detector const& detector, std::string const& preset, std::optional<int> only);

    /// \param only  for this frame, in place of the constructor's
    AdmittedFrame admit(FrameInfo const& info, Adc const& adc, std::optional<int> only = {});

    /// Those of the anodes that are wanted, ascending.
    std::vector<std::int32_t> channels() const;

  private:
    struct KnownAnode {
        std::vector<std::int32_t> channels; ///< in row order
        std::vector<int> row_order;         ///< its rows, by ascending channel
        bool screens = false;               ///< whether its preset looks for dead channels
        std::atomic<bool> has_warned = false;
    };

    /// By ident: the row of `adc` for each row of the anode, or -1.
    using SourceRows = std::map<int, std::vector<int>>;

    SourceRows find_rows(FrameInfo const& info, Adc const& adc) const;
    std::vector<AnodeShare> share_out(SourceRows source_rows, FrameInfo const& info, Adc const& adc,
                                      std::optional<int> only) const;
    void mask_known_faults(AnodeShare const& share, FrameInfo& info);

    Detector const& detector_;
    std::optional<int> only_;
    std::map<int, KnownAnode> anodes_; ///< by ident
};

/// Refuses a NaN or an infinity that is not masked, without processing the samples. They must be on the host.
void check_finite(AnodeShare const& share);

[[noreturn]] void refuse_sample(std::int32_t channel, std::int64_t tick, float sample);

} // namespace wirespeed
