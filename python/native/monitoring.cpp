#include "core/check.hpp"
#include "core/monitor_link.hpp"
#include "native/bindings.hpp"
#include "report/jobs/figures.hpp"
#include "workflows/monitor.hpp"
#include "workflows/report.hpp"

#include <nanobind/stl/pair.h>

namespace wirespeed::python {
namespace {

namespace fs = std::filesystem;
using namespace nb::literals;

/// The summary for a terminal, and the figures as JSON.
using Outcome = std::pair<std::string, std::string>;

/// Watches this process, whose stages go to it in place of any monitor further out.
class OwnMonitor {
  public:
    OwnMonitor(std::optional<fs::path> const& record, std::string const& name, std::string const& command,
               std::optional<double> interval_s, std::string const& listen)
    {
        check_range("the interval", interval_s.value_or(1), 0.01, 3600);
        session_.emplace(MonitorJob{{node::Subject::self, name, command, interval_s}, record.value_or(""), listen});
        outer_address_ = MonitorLink::instance().connect(session_->monitor().address());
    }

    std::string url() const { return session_ ? session_->url() : ""; }

    Outcome finish(int status)
    {
        MonitorLink::instance().connect(outer_address_);
        node::Run const run = session_.value().monitor().finish(node::ExitStatus{status});
        session_.reset();
        return {report::summary_of(run), report::to_text(report::figures_of({&run, 1}))};
    }

  private:
    std::optional<MonitorSession> session_;
    std::string outer_address_;
};

Outcome report_on(std::vector<fs::path> const& inputs, std::optional<fs::path> const& page)
{
    Report const made = make_report({inputs, page.value_or("")});
    return {made.summary, report::to_text(made.figures)};
}

} // namespace

void bind_monitoring(nb::module_& module)
{
    nb::class_<OwnMonitor>(module, "Monitor")
        .def(nb::init<std::optional<fs::path> const&, std::string const&, std::string const&, std::optional<double>,
                      std::string const&>(),
             "record"_a.none(), "name"_a, "command"_a, "interval_s"_a.none(), "listen"_a, ReleasesGil())
        .def("url", &OwnMonitor::url)
        .def("finish", &OwnMonitor::finish, ReleasesGil());
    module.def("report", report_on, "inputs"_a, "page"_a.none(), ReleasesGil());
}

} // namespace wirespeed::python
