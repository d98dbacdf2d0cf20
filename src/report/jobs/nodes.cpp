#include "report/jobs/nodes.hpp"

#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <map>

namespace wirespeed::report {
namespace {

using node::Run;

bool has_succeeded(Run const& run)
{
    return run.ending && run.ending->status && run.ending->status->code == 0;
}

/// Of the successful runs, by node. Work is counted in frames, or else in bytes read, or else in runs.
std::map<std::string, std::vector<double>> rates_of(std::span<Run const> runs)
{
    auto const frames = [](Run const& run) { return run.frames().value_or(0); };
    auto const read_mib = [](Run const& run) { return run.host ? run.host->read_mib.value_or(0) : 0; };
    auto const most_have = [&](auto const& amount, double least) {
        return 2 * std::ranges::count_if(runs,
                                         [&](Run const& run) { return has_succeeded(run) && amount(run) >= least; }) >
               std::ranges::count_if(runs, has_succeeded);
    };
    std::function<double(Run const&)> work = [](Run const& /*run*/) { return 1.0; };
    if (most_have(frames, 1)) {
        work = frames;
    } else if (most_have(read_mib, 100)) { // less is mostly the program itself
        work = read_mib;
    }
    std::map<std::string, std::vector<double>> rates;
    for (Run const& run : runs) {
        if (has_succeeded(run) && run.elapsed_s > 0 && work(run) > 0) {
            rates[run.start.host].push_back(work(run) / run.elapsed_s);
        }
    }
    return rates;
}

double median_of(std::vector<double> values)
{
    std::ranges::nth_element(values, values.begin() + std::ssize(values) / 2);
    return values[values.size() / 2];
}

/// Whether so many failures are three standard deviations beyond the others' rate, and three times as many.
bool fails_too_often(NodeTally const& node, int all_runs, int all_failures)
{
    if (node.runs == all_runs || node.failures < 2) {
        return false;
    }
    double const expected = node.runs * (all_failures - node.failures + 0.5) / (all_runs - node.runs + 1);
    return node.failures > std::max(3 * expected, expected + 3 * std::sqrt(expected));
}

void add_finding(std::vector<Finding>& findings, Finding finding, std::vector<std::string> names)
{
    constexpr std::size_t most_named = 5;
    if (std::size_t const count = names.size(); count > 0) {
        names.resize(std::min(count, most_named));
        finding.headline += fmt::format(" {}{}", fmt::join(names, ", "),
                                        count > most_named ? fmt::format(" and {} more", count - most_named) : "");
        findings.push_back(std::move(finding));
    }
}

} // namespace

std::vector<NodeTally> tally_nodes(std::span<Run const> runs)
{
    std::map<std::string, NodeTally> by_name;
    for (Run const& run : runs) {
        if (!run.start.host.empty()) {
            NodeTally& node = by_name.try_emplace(run.start.host, NodeTally{printable(run.start.host)}).first->second;
            ++node.runs;
            node.failures += is_unfinished(run) || (run.ending && run.ending->status && !has_succeeded(run)) ? 1 : 0;
        }
    }

    constexpr std::size_t fewest_runs = 3;
    std::map<std::string, double> medians;
    for (auto const& [name, rates] : rates_of(runs)) {
        if (rates.size() >= fewest_runs) {
            medians[name] = median_of(rates);
        }
    }
    std::vector<NodeTally> nodes;
    for (auto& [name, node] : by_name) {
        if (medians.size() > 1 && medians.contains(name)) {
            std::vector<double> others;
            for (auto const& [other, median] : medians) {
                others.insert(others.end(), other != name ? 1 : 0, median);
            }
            node.speed = medians.at(name) / median_of(others);
        }
        nodes.push_back(node);
    }
    std::ranges::stable_sort(nodes, {},
                             [](NodeTally const& node) { return std::pair(-node.failures, node.speed.value_or(1)); });
    return nodes;
}

std::vector<Finding> node_findings(std::span<Run const> runs)
{
    std::vector<NodeTally> const nodes = tally_nodes(runs);
    int all_runs = 0;
    int all_failures = 0;
    for (NodeTally const& node : nodes) {
        all_runs += node.runs;
        all_failures += node.failures;
    }
    Finding failing{"bad_node", true, "Jobs fail on"};
    Finding slowed{"slow_node", true, "Jobs are slow on"};
    std::vector<std::string> failing_names;
    std::vector<std::string> slow_names;
    for (NodeTally const& node : nodes) {
        if (fails_too_often(node, all_runs, all_failures)) {
            failing_names.push_back(node.name);
            failing.evidence.push_back(fmt::format("{}: {} of {} failed, and elsewhere {} of {}.", node.name,
                                                   node.failures, counted(node.runs, "run"),
                                                   all_failures - node.failures, all_runs - node.runs));
        }
        if (node.is_slow()) {
            slow_names.push_back(node.name);
            slowed.evidence.push_back(fmt::format("{}: its median run had {:.0f} % of the other nodes' speed.",
                                                  node.name, 100 * node.speed.value_or(1)));
        }
    }
    std::vector<Finding> findings;
    add_finding(findings, failing, failing_names);
    add_finding(findings, slowed, slow_names);
    return findings;
}

} // namespace wirespeed::report
