#include "workflows/farm/campaign_report.hpp"

#include "core/log.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "node/record/record_file.hpp"
#include "report/jobs/figures.hpp"
#include "report/jobs/nodes.hpp"
#include "report/jobs/run_sections.hpp"
#include "workflows/farm/summary.hpp"

#include <fmt/ranges.h>

namespace wirespeed {
namespace {

using Table = std::vector<std::vector<std::string>>;

/// A request of which no job used half.
struct Excess {
    int submission;
    std::string request;
    std::string asked;
    std::string used;
};

void add_excesses(std::vector<Excess>& found, LedgerEntry const& entry, std::span<node::Run const> runs)
{
    int whole_runs = 0;
    double cores = 0;
    double memory_mib = 0;
    double longest_s = 0;
    bool saw_gpu = false;
    bool used_gpu = false;
    for (node::Run const& run : runs) {
        if (run.host && run.elapsed_s > 0) { // a job that was killed may have been killed for what it used
            whole_runs += run.ending && run.ending->status && run.ending->status->code == 0 ? 1 : 0;
            cores = std::max(cores, run.host->cpu_s / run.elapsed_s);
            memory_mib = std::max(memory_mib, run.host_memory_mib.peak().value_or(0));
            longest_s = std::max(longest_s, run.elapsed_s);
        }
        for (node::GpuHistory const& gpu : run.gpus) {
            saw_gpu = true;
            used_gpu = used_gpu || gpu.job_memory().value != 0.0; // or it is not known
        }
    }
    if (!entry.requests || whole_runs == 0) {
        return;
    }
    node::Requests const& asked = *entry.requests;
    if (asked.memory_mib > std::max(2 * memory_mib, memory_mib + 512)) {
        found.push_back(
            {entry.number, "memory", fmt::format("{} MiB", asked.memory_mib), fmt::format("{:.0f} MiB", memory_mib)});
    }
    if (asked.cpus > std::max(2 * cores, 1.0)) {
        found.push_back({entry.number, "cores", std::to_string(asked.cpus), fmt::format("{:.1f}", cores)});
    }
    if (asked.gpus > 0 && saw_gpu && !used_gpu) {
        found.push_back({entry.number, "GPUs", std::to_string(asked.gpus), "none"});
    }
    // Our own rule asks for three times as long, and ten minutes.
    if (asked.minutes && 60.0 * *asked.minutes > 2 * (3 * longest_s + 600)) {
        found.push_back({entry.number, "time", in_time_units(60.0 * *asked.minutes), in_time_units(longest_s)});
    }
}

class CampaignPage {
  public:
    CampaignPage(Ledger const& ledger, CampaignStatus const& campaign)
        : ledger_(ledger), campaign_(campaign), troubles_(troubles_of(campaign)),
          page_("Campaign " + (ledger.results / "").parent_path().filename().string())
    {
        ledger.gather_records();
        for (LedgerEntry const& entry : ledger.entries) {
            std::size_t const first = runs_.size();
            std::ranges::for_each(ledger.records_of(entry), [&](std::filesystem::path const& path) { read(path); });
            add_excesses(excesses_, entry, std::span(runs_).subspan(first));
        }
        nodes_ = report::node_findings(runs_);
    }

    Report report(std::filesystem::path const& path)
    {
        Report made{summary_of(ledger_, campaign_), report::figures_of(runs_)};
        made.figures["campaign"] = figures_of(campaign_);
        made.figures["campaign"]["too_large"] = report::Json::array();
        for (report::Finding const& finding : nodes_) {
            made.summary += fmt::format("\n\n{}.", finding.headline);
        }
        for (Excess const& each : excesses_) {
            made.summary += fmt::format("\n\nSubmission {} asked for too much {}: {}, of which jobs used {} at most.",
                                        each.submission, each.request, each.asked, each.used);
            made.figures["campaign"]["too_large"].push_back(
                {{"submission", each.submission}, {"request", each.request}});
        }
        if (!path.empty()) {
            write_file(path, html());
            made.figures["output"] = path.string();
        }
        return made;
    }

  private:
    /// One that is still being written, or that a node's crash has cut off, must not cost the report.
    void read(std::filesystem::path const& record)
    {
        try {
            runs_.push_back(node::read_record(record));
        } catch (InputError const& error) {
            warn(error.what());
            return;
        }
        if (report::is_unfinished(runs_.back()) && running_jobs_.contains(record.parent_path())) {
            runs_.pop_back();
        } else if (runs_.size() > report::most_drawn_runs) {
            runs_.back().thin();
        }
    }

    std::set<std::filesystem::path> running_jobs() const
    {
        std::set<std::filesystem::path> folders;
        for (InputStatus const& each : campaign_.inputs) {
            if (each.state == InputState::running) {
                folders.insert(ledger_.results / each.job);
            }
        }
        return folders;
    }

    std::string html()
    {
        page_.verdict(totals_of(campaign_), troubles_.empty() && nodes_.empty());
        add_causes();
        add_failing_nodes();
        add_slow_nodes();
        add_requests();
        add_submissions();
        if (!runs_.empty()) {
            page_.heading("What the jobs' records show");
            page_.fold(counted(runs_.size(), "run"), false, [&] { report::add_runs(page_, runs_); });
        }
        return page_.html();
    }

    /// Nothing if there is only the row of names.
    void add_section(std::string_view heading, Table rows, std::size_t most = 12)
    {
        std::size_t const count = rows.size() - 1;
        if (count == 0) {
            return;
        }
        page_.heading(heading);
        rows.resize(std::min(count, most) + 1);
        page_.table(rows);
        if (count > most) {
            page_.paragraph(fmt::format("{} more are not shown.", count - most));
        }
    }

    static std::string nodes_of(Trouble const& trouble)
    {
        auto const most = std::ranges::max_element(trouble.nodes, {}, [](auto const& each) { return each.second; });
        return trouble.nodes.size() > 1 ? fmt::format(" On {}, most often {} ({}).",
                                                      counted(trouble.nodes.size(), "node"), most->first, most->second)
               : trouble.nodes.empty()  ? ""
                                        : fmt::format(" On {}.", most->first);
    }

    void add_causes()
    {
        constexpr std::size_t most_causes = 12;
        constexpr std::size_t most_listed = 50;
        if (troubles_.empty()) {
            return;
        }
        page_.heading("Inputs that need action, by cause");
        for (Trouble const& trouble : std::span(troubles_).first(std::min(troubles_.size(), most_causes))) {
            std::size_t const count = trouble.inputs.size();
            Table rows = {{"Input", "Attempts", "Node", "Job's folder"}};
            for (InputStatus const* const each : std::span(trouble.inputs).first(std::min(count, most_listed))) {
                rows.push_back({each->input, std::to_string(each->attempts), each->node, each->job});
            }
            page_.fold(fmt::format("{} {}: {}.{}", count, name_of(trouble.state),
                                   abridged(trouble.inputs.front()->cause), nodes_of(trouble)),
                       false, [&] {
                           page_.table(rows);
                           if (count > most_listed) {
                               page_.paragraph(fmt::format("status --json lists the other {}.", count - most_listed));
                           }
                       });
        }
        if (troubles_.size() > most_causes) {
            page_.paragraph(
                fmt::format("status --json lists {}.", counted(troubles_.size() - most_causes, "rarer cause")));
        }
        page_.paragraph("Submitting again redoes the failed and the missing. A held job must be released or removed "
                        "first, and a partial input repaired.");
    }

    void add_failing_nodes()
    {
        std::vector<std::pair<std::string, NodeOutcomes>> nodes(campaign_.nodes.begin(), campaign_.nodes.end());
        std::erase_if(nodes, [](auto const& node) { return node.second.failures == 0; });
        std::ranges::stable_sort(nodes, std::greater(), [](auto const& node) { return node.second.failures; });
        Table rows = {{"Node", "Failures, with those that were retried", "Attempts at an input", "Share"}};
        for (auto const& [name, outcomes] : nodes) {
            rows.push_back({name, std::to_string(outcomes.failures), std::to_string(outcomes.all),
                            fmt::format("{:.0f} %", 100.0 * outcomes.failures / outcomes.all)});
        }
        add_section("Failures, by node", rows, 6);
    }

    void add_slow_nodes()
    {
        Table rows = {{"Node", "Runs", "Its median speed, against the other nodes'"}};
        std::vector<report::NodeTally> nodes = report::tally_nodes(runs_);
        std::ranges::stable_sort(nodes, {}, [](report::NodeTally const& node) { return node.speed.value_or(1); });
        for (report::NodeTally const& node : nodes) {
            if (node.is_slow()) {
                rows.push_back(
                    {node.name, std::to_string(node.runs), fmt::format("{:.0f} %", 100 * node.speed.value_or(1))});
            }
        }
        add_section("Slow nodes", rows);
    }

    void add_requests()
    {
        Table rows = {{"Request", "Submission", "Asked for", "The most that a job used"}};
        for (Excess const& each : excesses_) {
            rows.push_back({each.request, std::to_string(each.submission), each.asked, each.used});
        }
        add_section("Requests that were too large", rows);
    }

    void add_submissions()
    {
        Table rows = {{"Submission", "Batch system", "Cluster", "Id", "Name", "Jobs"}};
        for (LedgerEntry const& entry : ledger_.entries) {
            if (!entry.inputs.empty()) {
                rows.push_back({std::to_string(entry.number), entry.system, entry.ticket.cluster,
                                entry.is_dry_run ? "dry run" : entry.ticket.id, entry.ticket.name,
                                std::to_string(entry.inputs.size())});
            }
        }
        std::reverse(rows.begin() + 1, rows.end());
        add_section("Submissions", rows);
    }

    Ledger const& ledger_;
    CampaignStatus const& campaign_;
    std::set<std::filesystem::path> running_jobs_ = running_jobs();
    std::vector<Trouble> troubles_;
    std::vector<node::Run> runs_;
    std::vector<Excess> excesses_;
    std::vector<report::Finding> nodes_;
    report::Page page_;
};

} // namespace

Report report_on_campaign(Ledger const& ledger, CampaignStatus const& campaign, std::filesystem::path const& page)
{
    return CampaignPage(ledger, campaign).report(page);
}

} // namespace wirespeed
