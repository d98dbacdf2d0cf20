#include "node/load/verdict.hpp"

#include "core/text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

namespace wirespeed::node {
namespace {

/// Whether `late` or fewer late queries would have a chance of at most 1 %, if the percentile only just held.
bool is_convincing(std::int64_t late, std::int64_t queries, double percentile)
{
    auto const n = static_cast<double>(queries);
    double log_term = n * std::log(percentile); // of the binomial distribution; the terms themselves underflow
    double chance = 0;
    for (std::int64_t count = 0; count <= std::min(late, queries) && chance <= 0.01; ++count) {
        chance += std::exp(log_term);
        auto const k = static_cast<double>(count);
        log_term += std::log((n - k) / (k + 1) * (1 - percentile) / percentile);
    }
    return chance <= 0.01;
}

/// The first number below `end` for which `holds`, given that it holds for all after that too.
std::int64_t first_that(std::int64_t end, auto const& holds)
{
    return *std::ranges::partition_point(std::views::iota(std::int64_t(0), end), std::not_fn(holds));
}

void judge_length(LoadRules const& rules, LoadLog const& log, LoadVerdict& verdict)
{
    bool const is_offline = rules.scenario == Scenario::offline;
    if (log.was_capped && log.unfinished > 0) {
        verdict.unmet.push_back(
            {"cap", fmt::format("the time cap ended the run with {} not done", counted(log.unfinished, "frame")),
             "raise --max-duration, or lower --rate"});
    }
    if (double const lasted_s = is_offline ? log.elapsed_s : log.last_issue_s; lasted_s < rules.min_duration_s) {
        std::string const rate = fmt::format("raise --rate to {}", rounded(log.samples_per_s()));
        std::string const remedy = is_offline && !rules.queries ? rate : "raise --queries, or leave it out";
        verdict.unmet.push_back({"duration",
                                 fmt::format("the load lasted {}, but must last {}", in_time_units(lasted_s),
                                             in_time_units(rules.min_duration_s)),
                                 log.was_capped ? "raise --max-duration" : remedy});
    }
    if (is_offline && log.samples < rules.min_offline_samples) {
        verdict.unmet.push_back(
            {"count",
             fmt::format("{} were done, but {} are needed", counted(log.samples, "frame"), rules.min_offline_samples),
             "raise --queries or --max-duration"});
    }
}

void judge_latency(LoadRules const& rules, LoadLog const& log, LoadVerdict& verdict)
{
    std::vector<double> const& latencies = verdict.sorted_latencies_s;
    double const percentile = percentile_of(rules.scenario);
    std::int64_t const queries = std::ssize(latencies);
    std::int64_t late = 1;
    if (rules.scenario == Scenario::server) {
        late = latencies.end() - std::ranges::upper_bound(latencies, rules.latency_bound_s);
        if (std::optional<double> const found = verdict.latency_s(percentile); found > rules.latency_bound_s) {
            verdict.unmet.push_back({"latency_bound",
                                     fmt::format("the 99th percentile is {}, above the bound of {}",
                                                 in_time_units(*found), in_time_units(rules.latency_bound_s)),
                                     "lower --rate, or leave it out to search for the highest"});
            return;
        }
    } else if (is_convincing(1, queries, percentile)) {
        std::int64_t const spared =
            first_that(queries + 1, [&](std::int64_t count) { return !is_convincing(count, queries, percentile); }) - 1;
        verdict.estimate_s = latencies[queries - spared];
    }
    if (std::int64_t const needed = queries_needed(late, percentile); queries < needed) {
        std::string const because =
            rules.scenario == Scenario::server ? fmt::format(" with {} of them late", late) : "";
        verdict.unmet.push_back({"early_stopping",
                                 fmt::format("{} queries are too few to vouch for the {:.0f}th percentile{}", queries,
                                             100 * percentile, because),
                                 fmt::format("run at least {}, with {}", needed,
                                             log.was_capped ? "a higher --max-duration" : "--queries")});
    }
}

} // namespace

std::int64_t queries_needed(std::int64_t late, double percentile)
{
    auto const plenty = static_cast<std::int64_t>(10 * static_cast<double>(late + 1) / (1 - percentile));
    return first_that(plenty, [&](std::int64_t queries) { return is_convincing(late, queries, percentile); });
}

bool LoadVerdict::lacks(std::string_view rule) const
{
    return std::ranges::find(unmet, rule, &UnmetRule::rule) != unmet.end();
}

std::optional<double> LoadVerdict::latency_s(double percentile) const
{
    if (sorted_latencies_s.empty()) {
        return std::nullopt;
    }
    auto const place = static_cast<std::size_t>(static_cast<double>(sorted_latencies_s.size()) * percentile);
    return sorted_latencies_s[std::min(place, sorted_latencies_s.size() - 1)];
}

LoadVerdict judge(LoadRules const& rules, LoadLog const& log)
{
    LoadVerdict verdict{.sorted_latencies_s = log.latencies_s};
    std::ranges::sort(verdict.sorted_latencies_s);
    if (!log.failure.empty()) {
        verdict.unmet.push_back({"failure", "a worker failed: " + log.failure, "mend that, and run again"});
        return verdict;
    }
    judge_length(rules, log, verdict);
    if (rules.scenario != Scenario::offline) {
        judge_latency(rules, log, verdict);
    }
    return verdict;
}

} // namespace wirespeed::node
