#include "workflows/report.hpp"

#include "chain/outputs.hpp"
#include "core/check.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "node/sqlite.hpp"
#include "report/inputs/any_run.hpp"
#include "report/jobs/figures.hpp"
#include "report/jobs/findings.hpp"
#include "report/jobs/run_sections.hpp"

namespace wirespeed {

Report make_report(ReportJob const& job)
{
    check_distinct(job.inputs, {job.output});
    if (!job.output.empty() && node::Database::is_sqlite(job.output)) {
        refuse("{}: it is a SQLite file, and would be written over by the page", job.output.string());
    }
    std::vector<node::Run> runs;
    std::ranges::transform(job.inputs, std::back_inserter(runs), report::read_run);

    constexpr std::size_t most_summed_up = 10;
    Report made{.figures = report::figures_of(runs)};
    for (node::Run const& run : std::span(runs).first(runs.size() <= most_summed_up ? runs.size() : 0)) {
        made.summary += report::summary_of(run) + "\n";
    }
    made.summary += report::verdict_of(runs).text;
    if (!job.output.empty()) {
        report::Page page(runs.size() == 1 ? runs.front().start.name : counted(runs.size(), "run"));
        report::add_runs(page, runs);
        write_file(job.output, page.html());
        made.figures["output"] = job.output.string();
    }
    return made;
}

} // namespace wirespeed
