#pragma once

#include "runtime/device.hpp"

#include <future>

namespace wirespeed {

/// Another process, which runs the whole chain for this one. Thread-safe.
class FrameServer {
  public:
    virtual ~FrameServer() = default;

    /// Call it first. It refuses a server with other settings, and so does each frame, since a server can be replaced.
    /// \param settings  JSON, as `chain_settings` gives it
    /// \return          the server's provenance
    virtual std::string greet(std::string settings) = 0;

    /// The samples must stay as they are until the future is ready or destroyed.
    /// \param anode  the only one that is wanted
    virtual std::future<ChargeFrame> submit(FrameInfo const& info, Adc const& adc, std::optional<int> anode) = 0;
};

} // namespace wirespeed

/// The entry point of the module that reaches such a server. It gives null unless `build` is its own `build_id()`.
/// \param name  as `--device` takes it
extern "C" wirespeed::Device* wirespeed_open_server(char const* build, char const* name,
                                                    wirespeed::DeviceSettings const* settings);
