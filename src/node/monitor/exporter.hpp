#pragma once

#include "node/monitor/latest.hpp"

#include <memory>

namespace wirespeed::node {

/// Serves a job's latest figures to Prometheus at /metrics, under dcgm-exporter's names where it has one.
class Exporter {
  public:
    /// \param address  "PORT", which is on loopback, "IPV4:PORT" or "[IPV6]:PORT"; port 0 takes any that is free
    Exporter(std::string const& address, Latest const& latest);
    Exporter(Exporter const&) = delete;
    Exporter& operator=(Exporter const&) = delete;
    ~Exporter();

    std::string const& url() const { return url_; }

  private:
    struct Server;
    std::unique_ptr<Server> server_;
    std::string url_;
};

} // namespace wirespeed::node
