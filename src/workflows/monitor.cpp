#include "workflows/monitor.hpp"

#include "node/record/record_file.hpp"

namespace wirespeed {

MonitorSession::MonitorSession(MonitorJob const& job)
    : exporter_(job.listen.empty() ? nullptr : std::make_unique<node::Exporter>(job.listen, latest_)),
      record_(job.record.empty() ? nullptr : node::create_record(job.record)),
      monitor_(job.settings,
               record_ ? std::vector<node::Recorder*>{&latest_, record_.get()} : std::vector<node::Recorder*>{&latest_})
{
}

} // namespace wirespeed
