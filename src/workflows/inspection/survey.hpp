#pragma once

#include "core/frame.hpp"
#include "detector/detector.hpp"
#include "workflows/inspection/correlation.hpp"
#include "workflows/inspection/spectrum.hpp"

#include <cmath>
#include <map>

/// What `wirespeed inspect` measures, and how it tells of it.
namespace wirespeed::inspection {

struct Reason {
    std::string_view name;
    std::string_view meaning;
};

inline constexpr std::string_view saturated = "saturated";
inline constexpr std::string_view masked = "masked";

/// All but the last are masks that the chain makes.
inline constexpr std::array<Reason, 7> reasons = {
    {{"dead", "It has far less noise than the rest of its plane, or stays on one code."},
     {"noisy", "It has far more noise than the rest of its plane, throughout the frame."},
     {"garbled", "For a while, its samples jump faster than the amplifier can."},
     {"stuck", "For a while, it stays on one code."},
     {"dip", "For a while, it sinks below its baseline."},
     {saturated, "It reaches an end of the ADC's range. A large signal does that too, so this alone is no fault."},
     {masked, "The input marks some of its samples as bad, or its raw data is damaged."}}};

/// One channel over all the frames.
struct ChannelSurvey {
    std::int32_t channel;
    double length_mm;           ///< of its wires together
    double counts_per_electron; ///< with its calibration
    double expected_rms;        ///< ADC counts, by the description; NaN if that does not say
    bool is_listed;             ///< among the description's bad channels, which the chain does not judge

    int frames = 0;          ///< that had it
    int measured_frames = 0; ///< in which enough of it was not masked
    int bad_frames = 0;      ///< in which the chain found a fault, and masked most of it
    double pedestal_sum = 0;
    double variance_sum = 0;
    std::map<std::string_view, int> frames_by_reason;

    /// In ADC counts; NaN if it was never measured.
    double pedestal() const { return measured_frames > 0 ? pedestal_sum / measured_frames : NAN; }
    double rms() const { return measured_frames > 0 ? std::sqrt(variance_sum / measured_frames) : NAN; }

    bool is_faulty() const { return frames_by_reason.size() > frames_by_reason.count(saturated); }
    bool is_mostly_bad() const { return 2 * bad_frames > measured_frames; }
    /// Whether its noise speaks for its plane.
    bool is_typical() const { return measured_frames > 0 && !is_listed && !is_mostly_bad(); }
};

struct PlaneSurvey {
    std::vector<ChannelSurvey> channels;  ///< all that the plane has, ascending
    std::optional<MeanSpectrum> spectrum; ///< of those neither bad nor busy; empty until a frame has the plane
    Correlation correlation;
    std::optional<double> bare_electrons; ///< the RMS that the description expects without a wire

    double longest_mm() const;
    /// Over the typical channels; NaN if there are none.
    double median_of(std::function<double(ChannelSurvey const&)> const& figure) const;
    double noise_electrons() const;
    std::vector<Line> lines() const { return spectrum ? spectrum->lines() : std::vector<Line>(); }
};

struct Counts {
    int read = 0;
    int missing = 0; ///< from every frame, though their anode was read
    int listed = 0;
    int faulty = 0;
    int mostly_bad = 0;

    void add(PlaneSurvey const& plane);
};

/// Gathers frames. The detector must outlive it.
class Survey {
  public:
    Survey(Detector const& detector, Threads& threads) : detector_(detector), threads_(threads) {}

    /// \param result  what a Processor made of the frame; only its anodes are measured
    void add(FrameInfo const& info, Samples const& adc, ChargeFrame const& result);

    Description const& description() const { return detector_.description(); }
    int frames() const { return frames_; }
    /// Those that were read, by ident.
    std::map<int, PerPlane<PlaneSurvey>> const& anodes() const { return anodes_; }
    Counts counts() const;
    /// The chain's, each with the number of frames that it was given for.
    std::map<std::string, int> const& warnings() const { return warnings_; }

  private:
    struct Frame;

    PerPlane<PlaneSurvey> blank_anode(int ident) const;
    /// \param tick_ns that of the plane's own samples
    void add_plane(Frame const& frame, double tick_ns, PlaneSurvey& plane);

    Detector const& detector_;
    Threads& threads_;
    int frames_ = 0;
    std::map<int, double> ticks_ns_; ///< by anode
    std::map<int, PerPlane<PlaneSurvey>> anodes_;
    std::map<std::string, int> warnings_;
};

} // namespace wirespeed::inspection
