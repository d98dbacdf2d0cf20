#pragma once

#include "core/frame.hpp"
#include "core/grid.hpp"
#include "core/packed.hpp"
#include "core/scope.hpp"
#include "io/raw/channel_map.hpp"
#include "runtime/settings.hpp"

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace wirespeed {

class Detector;
class Device;
class SubmittedFrame;
class Threads;
struct Description;
struct Engine;

/// The options of the chain, as the command line has them.
struct Options {
    std::string detector = "pdhd"; ///< a shipped description, or a Jsonnet or JSON file
    std::optional<int> anode;      ///< if not given, every anode that has channels in a frame
    std::string preset = "best";
    std::filesystem::path model; ///< ONNX or TorchScript; if empty, the preset's own
    std::string device = "auto"; ///< as `open_devices` takes it
    Precision precision = Precision::automatic;
    GpuSettings gpu;
    int threads = 0;             ///< 0 for as many as the job is allowed
    EventSink* events = nullptr; ///< told of every stage; it must outlive the Processor
    std::string tuned_for;       ///< the product that these options were found best for; any other gives a warning
    bool wiener = false;         ///< also give `ChargeFrame::wiener` and `noise`, which Wire-Cell's imaging reads
};

/// Borrows one frame of ADC counts.
struct AdcFrame {
    FrameInfo const& info;
    Samples adc;
};

/// A frame that has been submitted. Any one thread may use it. If it is dropped, it waits until its samples are free.
class PendingFrame {
  public:
    PendingFrame(PendingFrame&&) noexcept;
    PendingFrame& operator=(PendingFrame&&) noexcept;
    ~PendingFrame();

    /// Waits for the result, and gives it away: call it once. It refuses a sample that is a NaN or an infinity.
    ChargeFrame get();

  private:
    friend class Processor;
    explicit PendingFrame(std::unique_ptr<SubmittedFrame> submitted);

    std::unique_ptr<SubmittedFrame> submitted_;
};

/// Turns ADC frames into charge. Any number of threads may use it at once. Bad input throws InputError, and leaves the
/// Processor usable.
class Processor {
  public:
    explicit Processor(Options const& options);
    /// With a description that has been read already, in place of `options.detector`.
    Processor(Options options, Description const& description);
    Processor(Processor&&) noexcept;
    Processor& operator=(Processor&&) noexcept;
    ~Processor();

    /// The result has every channel of each anode that was processed. A channel that `adc` lacks counts as silent.
    /// So do samples under the mask "bad", and they have no charge in the result, whose masks include those found.
    /// \param adc   one row for each of `info.channels`, in any order; fastest from `host_memory()`, or from a
    ///              CUDA card of this Processor's, where it is read in place once the default stream is idle
    /// \param taps  if given, receives the stage arrays of the first anode (and window, in a long frame)
    ChargeFrame process(FrameInfo const& info, Samples const& adc, Taps* taps = nullptr);

    /// The same for samples that are still packed, as `raw::index_fragments` finds them. The device unpacks them.
    ChargeFrame process(FrameInfo const& info, PackedSamples const& adc, Taps* taps = nullptr);

    /// The same, with a choice of anode for this frame alone. With none, that in the options holds.
    ChargeFrame process_anode(FrameInfo const& info, Samples const& adc, std::optional<int> anode);
    ChargeFrame process_anode(FrameInfo const& info, PackedSamples const& adc, std::optional<int> anode);

    /// Starts on a frame. A GPU goes on by itself, so one thread keeps it busy by submitting `frames_in_flight()`
    /// frames before it asks for the first result. With more, or on the CPU, the call takes its share of the time.
    /// The samples and `taps` must stay as they are until the result has been taken or dropped.
    [[nodiscard]] PendingFrame submit(FrameInfo const& info, Samples const& adc, Taps* taps = nullptr);
    [[nodiscard]] PendingFrame submit(FrameInfo const& info, PackedSamples const& adc, Taps* taps = nullptr);

    /// The same for some anodes of a frame, which profiles and records do not count as a frame of their own.
    [[nodiscard]] PendingFrame submit_part(FrameInfo const& info, PackedSamples const& adc, Taps* taps = nullptr);

    /// As `process`, for several frames, which one thread then keeps in flight together.
    std::vector<ChargeFrame> process_batch(std::span<AdcFrame const> frames);

    /// As `process`, for a window that was cut from a readout, which profiles and records do not count as a frame.
    ChargeFrame process_window(FrameInfo const& info, Samples const& adc, Taps* taps = nullptr);

    /// A result as [row][tick] in the memory of one of this Processor's CUDA cards. It may outlive the Processor.
    /// Once it is dropped it is used again, after the work that is in the default stream by then.
    std::shared_ptr<float> dense_on_card(ChargeFrame const& frame, int card);

    /// Refuses what `process` would refuse in a frame, and says how it would be resampled.
    TickRatio check(FrameInfo const& info, Samples const& adc);

    /// Those of the anode in the options, or else of the whole detector, ascending.
    std::vector<std::int32_t> channels() const;

    /// The longest response among the anodes of these channels, in processed ticks. Windows overlap by more than that.
    int response_ticks(std::span<std::int32_t const> channels) const;

    /// Reads the map that the description names for raw data. Null if it names none.
    std::shared_ptr<raw::ChannelMap const> read_channel_map() const;

    Options const& options() const;
    Detector const& detector() const;

    /// The first, if there are several.
    Device& device() const;
    std::vector<Device const*> devices() const;

    /// As `--device` takes them: "cuda:0,1".
    std::string device_names() const;
    /// How many frames under way it takes to keep every device busy.
    int frames_in_flight() const;
    /// Host memory from which the devices read samples fastest. It must be freed before the Processor is.
    std::pmr::memory_resource* host_memory() const;
    Threads& threads() const;

    /// Where the caller's own stages should go, to reach `Options::events` and a monitor.
    EventSink& events() const;

    /// As a JSON object: the version, the settings, the device, and the hashes of the files read so far.
    std::string provenance() const;

  private:
    std::shared_ptr<Engine> engine_;
};

} // namespace wirespeed
