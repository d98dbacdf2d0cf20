#pragma once

#include "core/monitor_link.hpp"
#include "node/telemetry/kernel_files.hpp"

namespace wirespeed::node {

/// The monitor's end of the MonitorLinks in a job's processes.
class StageInbox {
  public:
    StageInbox();

    std::string const& address() const { return address_; }

    /// Readable when there is something to take.
    int descriptor() const { return socket_.get(); }

    /// What has arrived from this user's processes. It does not wait.
    std::vector<StageSum> take();

  private:
    std::string address_;
    Descriptor socket_;
    std::string buffer_;
};

} // namespace wirespeed::node
