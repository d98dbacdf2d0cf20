#include "workflows/monitor.hpp"

#include "core/log.hpp"
#include "files/remote/url.hpp"
#include "node/record/record_file.hpp"

#include <fmt/format.h>

namespace wirespeed {
namespace {

/// A slip on the command line is refused. Whatever else is in the way costs a job only that part of its monitoring.
template <class Make>
auto unless_hindered(MonitorJob const& job, bool is_wanted, Make const& make) -> decltype(make())
{
    try {
        return is_wanted ? make() : nullptr;
    } catch (InputError const&) {
        throw;
    } catch (std::runtime_error const& error) {
        if (job.settings.subject == node::Subject::node) {
            throw;
        }
        warn(fmt::format("{}; the job runs without it", error.what()));
        return nullptr;
    }
}

} // namespace

std::string public_line(std::vector<std::string> words)
{
    for (std::string& word : words) {
        word = remote::without_credentials(remote::public_name(word));
    }
    return node::shell_line(words);
}

MonitorSession::MonitorSession(MonitorJob const& job)
    : exporter_(unless_hindered(job, !job.listen.empty(),
                                [&] { return std::make_unique<node::Exporter>(job.listen, latest_); })),
      record_(unless_hindered(job, !job.record.empty(), [&] { return node::create_record(job.record); })),
      monitor_(job.settings,
               record_ ? std::vector<node::Recorder*>{&latest_, record_.get()} : std::vector<node::Recorder*>{&latest_})
{
}

} // namespace wirespeed
