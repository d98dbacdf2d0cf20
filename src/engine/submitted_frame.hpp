#pragma once

#include "engine/engine.hpp"
#include "engine/windows.hpp"

#include <future>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace wirespeed {

/// One frame on its way through the devices, as a task for each window of each anode. A frame of the usual length is
/// one window. It waits for its tasks when it is destroyed.
class SubmittedFrame {
  public:
    /// \param is_frame  whether profiles and records count it as one
    /// \param anode     the only one that is wanted, in place of the engine's
    SubmittedFrame(std::shared_ptr<Engine> engine, FrameInfo const& info, Adc const& adc, Taps* dump, bool is_frame,
                   std::optional<int> anode = {});
    SubmittedFrame(SubmittedFrame const&) = delete;
    SubmittedFrame& operator=(SubmittedFrame const&) = delete;
    ~SubmittedFrame();

    /// Call it once.
    ChargeFrame result();

  private:
    class Task;

    void submit(AnodeShare const& share, Taps* dump);
    ChargeFrame own_result();
    ChargeFrame anode_result(AnodeShare const& share, std::span<std::unique_ptr<Task> const> windows) const;

    std::shared_ptr<Engine> engine_;
    std::optional<AsyncScope> scope_;
    AdmittedFrame frame_;
    std::vector<std::vector<std::unique_ptr<Task>>> tasks_; ///< [share][window]
    std::future<ChargeFrame> served_;                       ///< in their place, if the device is a server
};

} // namespace wirespeed
