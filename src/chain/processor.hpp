#pragma once

#include "backend/settings.hpp"
#include "core/frame.hpp"
#include "core/grid.hpp"
#include "core/scope.hpp"

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

namespace wirespeed {

class Detector;
class Device;
class Threads;
struct Description;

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
};

/// Borrows one frame of ADC counts.
struct AdcFrame {
    FrameInfo const& info;
    Samples adc;
};

/// Turns ADC frames into charge. Any number of threads may call `process` at once; on a GPU, that is how copies
/// come to overlap with computing. Bad input throws InputError, and leaves the Processor usable.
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

    /// The same for several frames, which one thread then keeps in flight together.
    std::vector<ChargeFrame> process_batch(std::span<AdcFrame const> frames);

    /// The same for a window that was cut from a readout, which profiles and records do not count as a frame.
    ChargeFrame process_window(FrameInfo const& info, Samples const& adc, Taps* taps = nullptr);

    /// A result as [row][tick] in the memory of one of this Processor's CUDA cards. It may outlive the Processor.
    /// Once it is dropped it is used again, after the work that is in the default stream by then.
    std::shared_ptr<float> dense_on_card(ChargeFrame const& frame, int card);

    /// Refuses what `process` would refuse in a frame, and says how it would be resampled.
    TickRatio check(FrameInfo const& info, Samples const& adc);

    /// Those of the anode in the options, or else of the whole detector, ascending.
    std::vector<std::int32_t> channels() const;

    Options const& options() const;
    Detector const& detector() const;

    /// The first, if there are several.
    Device& device() const;
    std::vector<Device const*> devices() const;

    /// As `--device` takes them: "cuda:0,1".
    std::string device_names() const;
    /// How many callers it takes to keep every device busy.
    int frames_in_flight() const;
    /// Host memory from which the devices read samples fastest. It must be freed before the Processor is.
    std::pmr::memory_resource* host_memory() const;
    Threads& threads() const;

    /// Where the caller's own stages should go, to reach `Options::events` and a monitor.
    EventSink& events() const;

    /// As a JSON object: the version, the settings, the device, and the hashes of the files read so far.
    std::string provenance() const;

  private:
    class Implementation;
    std::unique_ptr<Implementation> self_;
};

} // namespace wirespeed
