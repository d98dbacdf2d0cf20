#include "workflows/report.hpp"

#include "core/check.hpp"
#include "core/text.hpp"
#include "files/outputs.hpp"
#include "io/file.hpp"
#include "node/sqlite.hpp"
#include "report/inputs/any_run.hpp"
#include "report/jobs/figures.hpp"
#include "report/jobs/findings.hpp"
#include "report/jobs/run_sections.hpp"
#include "report/sweeps/stored_sweep.hpp"
#include "workflows/farm/campaign_report.hpp"

#include <fmt/ranges.h>

namespace wirespeed {
namespace {

Report report_on_files(ReportJob const& job)
{
    std::vector<node::Run> runs;
    std::vector<std::pair<std::filesystem::path, report::Json>> sweeps;
    for (std::filesystem::path const& input : job.inputs) {
        if (std::optional<report::Json> sweep = report::read_stored_sweep(input)) {
            sweeps.emplace_back(input, std::move(*sweep));
        } else {
            runs.push_back(report::read_run(input));
            if (runs.size() > report::most_drawn_runs) {
                runs.back().thin();
            }
        }
    }

    std::string title = counted(job.inputs.size(), "run");
    if (job.inputs.size() == 1) {
        title = runs.empty() ? job.inputs.front().filename().string() : runs.front().start.name;
    }
    report::Page page(title);
    std::vector<std::string> lines;
    Report made{.figures = report::figures_of(runs)};
    if (!runs.empty()) {
        constexpr std::size_t most_summed_up = 10;
        for (node::Run const& run : std::span(runs).first(runs.size() <= most_summed_up ? runs.size() : 0)) {
            lines.push_back(report::summary_of(run));
        }
        lines.push_back(report::verdict_of(runs).text);
        report::add_runs(page, runs);
    }
    for (auto const& sweep : sweeps) {
        in_context(sweep.first.string(), [&] {
            if (job.inputs.size() > 1) {
                page.heading(sweep.first.filename().string());
            }
            report::add_sweep(page, sweep.second);
            lines.push_back(printable(report::sweep_advice(sweep.second)));
        });
        made.figures["sweeps"].push_back(sweep.second);
    }
    made.summary = fmt::format("{}", fmt::join(lines, "\n"));
    if (runs.empty()) {
        made.figures["verdict"] = made.summary;
    }
    if (!job.output.empty()) {
        write_file(job.output, page.html());
        made.figures["output"] = job.output.string();
    }
    return made;
}

} // namespace

Report make_report(ReportJob const& job)
{
    check_distinct(job.inputs, {job.output});
    if (!job.output.empty() && node::Database::is_sqlite(job.output)) {
        refuse("{}: it is a SQLite file, and would be written over by the page", job.output.string());
    }
    if (job.inputs.size() == 1 && is_directory(job.inputs.front())) {
        Ledger const ledger = open_campaign(job.inputs.front());
        return report_on_campaign(ledger, campaign_status(ledger), job.output);
    }
    return report_on_files(job);
}

} // namespace wirespeed
