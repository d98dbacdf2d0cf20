#include "node/load/generator.hpp"
#include "node/load/verdict.hpp"

#include <gmock/gmock.h>

#include <atomic>
#include <cmath>
#include <mutex>
#include <numeric>
#include <thread>

namespace wirespeed::node {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

Work const instant = [](std::span<std::int64_t const> /*samples*/) {};

UnmetRule unmet(LoadRules const& rules, LoadLog const& log, std::string const& rule)
{
    LoadVerdict const verdict = judge(rules, log);
    auto const found = std::ranges::find(verdict.unmet, rule, &UnmetRule::rule);
    EXPECT_FALSE(verdict.is_valid());
    return found != verdict.unmet.end() ? *found : UnmetRule();
}

TEST(Load, EarlyStoppingNeedsThePublishedCounts)
{
    for (int late = 0; late < 4; ++late) {
        EXPECT_EQ(queries_needed(late, 0.90), (std::array{44, 64, 81, 97}[late]));
        EXPECT_EQ(queries_needed(late, 0.99), (std::array{459, 662, 838, 1001}[late]));
    }
    EXPECT_NEAR(queries_needed(10'000, 0.99), 100 * (10'000 + 2.33 * std::sqrt(10'000 * 0.99)),
                500); // the normal limit
}

TEST(Load, EachScenarioRunsAsManyQueriesAsItNeeds)
{
    for (auto const& [scenario, queries, samples] : {std::tuple(Scenario::single_stream, 64, 64),
                                                     {Scenario::multi_stream, 662, 8 * 662},
                                                     {Scenario::server, 459, 459},
                                                     {Scenario::offline, 30, 30}}) {
        LoadRules const rules{
            .scenario = scenario, .min_duration_s = 0, .min_offline_samples = 30, .rate = 1e5, .latency_bound_s = 1e3};
        std::vector<std::atomic<int>> seen(samples);
        LoadLog const log = run_load(rules, {3, 4, 1}, [&](std::span<std::int64_t const> batch) {
            EXPECT_LE(batch.size(), 4);
            std::ranges::for_each(batch, [&](std::int64_t sample) { ++seen.at(sample); });
        });
        EXPECT_EQ(log.latencies_s.size(), queries);
        EXPECT_EQ(std::count(seen.begin(), seen.end(), 1), samples);
        EXPECT_TRUE(judge(rules, log).is_valid());
    }
}

TEST(Load, ArrivalsHaveTheirRateAndFollowTheSeed)
{
    LoadRules rules{.scenario = Scenario::server, .queries = 10'000, .rate = 1e5, .latency_bound_s = 1e3};
    double const last_s = run_load(rules, {}, instant).last_issue_s;
    EXPECT_NEAR(last_s, 0.1, 0.004);
    EXPECT_EQ(run_load(rules, {}, instant).last_issue_s, last_s);
    rules.seed = 2;
    EXPECT_NE(run_load(rules, {}, instant).last_issue_s, last_s);
}

TEST(Load, TimeInTheQueueCounts)
{
    LoadRules const rules{.scenario = Scenario::server, .queries = 20, .rate = 1e6, .latency_bound_s = 0.05};
    LoadLog const log = run_load(rules, {}, [](auto /*samples*/) { std::this_thread::sleep_for(5ms); });
    EXPECT_GT(log.latencies_s.back(), 0.099);
    EXPECT_THAT(unmet(rules, log, "latency_bound").remedy, HasSubstr("lower --rate"));
}

TEST(Load, ABatchWaitsToFillOnlyWhileMoreMayCome)
{
    std::vector<std::size_t> sizes;
    run_load({.scenario = Scenario::server, .queries = 10, .rate = 1e3, .latency_bound_s = 1e3}, {1, 4, 1e9},
             [&](auto batch) { sizes.push_back(batch.size()); });
    EXPECT_THAT(sizes, testing::ElementsAre(4, 4, 2));
}

TEST(Load, TheCapHoldsInOfflineWithASlowWorker)
{
    LoadRules const rules{
        .min_duration_s = 600, .max_duration_s = 0.1, .min_offline_samples = official_offline_samples, .rate = 1};
    LoadLog const log = run_load(rules, {}, [](auto /*samples*/) { std::this_thread::sleep_for(30ms); });
    EXPECT_LT(log.samples, 1000);
    EXPECT_EQ(log.samples + log.unfinished, 24'576);
    EXPECT_THAT(unmet(rules, log, "cap").remedy, HasSubstr("--max-duration"));
    EXPECT_THAT(unmet(rules, log, "count").problem, HasSubstr("24576 are needed"));
}

TEST(Load, FiftyEightQueriesAreTooFew)
{
    LoadRules const rules{.scenario = Scenario::single_stream, .min_duration_s = 0, .queries = 58};
    EXPECT_THAT(unmet(rules, run_load(rules, {}, instant), "early_stopping").remedy, HasSubstr("at least 64"));
}

TEST(Load, AWorkerThatDiesEndsEveryScenario)
{
    for (auto const& [name, scenario] : scenario_names()) {
        LoadRules const rules{.scenario = scenario, .min_duration_s = 3600, .rate = 1000, .latency_bound_s = 1e3};
        LoadLog const log = run_load(rules, {2}, [](auto samples) {
            if (samples.front() == 20) {
                throw std::runtime_error("the card is lost");
            }
        });
        EXPECT_THAT(unmet(rules, log, "failure").problem, HasSubstr("the card is lost")) << name;
    }
}

TEST(Load, TheSearchFindsTheHighestRateFromBelow)
{
    double const found = highest_rate(640, [](double rate) { return rate <= 333; }).value();
    EXPECT_THAT(found, testing::AllOf(testing::Le(333), testing::Gt(323)));
    EXPECT_FALSE(highest_rate(640, [](double /*rate*/) { return false; }));
}

} // namespace

} // namespace wirespeed::node
