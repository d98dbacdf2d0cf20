#pragma once

#include "node/monitor/exporter.hpp"
#include "node/monitor/monitor.hpp"

namespace wirespeed {

struct MonitorJob {
    node::MonitorSettings settings;
    std::filesystem::path record; ///< optional
    std::string listen;           ///< optional; as Exporter takes it
};

/// A command as a shell would take it, without the credentials in any URL.
std::string public_line(std::vector<std::string> words);

/// A Monitor with its record and its exporter.
class MonitorSession {
  public:
    explicit MonitorSession(MonitorJob const& job);

    node::Monitor& monitor() { return monitor_; }
    node::Snapshot now() const { return latest_.get(); }

    /// Empty if it does not listen.
    std::string url() const { return exporter_ ? exporter_->url() : ""; }

  private:
    node::Latest latest_;
    std::unique_ptr<node::Exporter> exporter_; ///< before the record, so that a bad address costs no earlier record
    std::unique_ptr<node::Recorder> record_;
    node::Monitor monitor_;
};

} // namespace wirespeed
