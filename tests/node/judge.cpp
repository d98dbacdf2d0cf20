// Judges latencies that something else has measured, so that a test can compare our verdict with LoadGen's.

#include "node/load/verdict.hpp"

#include <nlohmann/json.hpp>

#include <iostream>

int main() // NOLINT(bugprone-exception-escape): that fails the test, as it should
{
    using namespace wirespeed::node;
    nlohmann::json const given = nlohmann::json::parse(std::cin);
    LoadRules const rules{.scenario = scenario_names().at(given["scenario"]),
                          .min_duration_s = given["min_duration_s"],
                          .latency_bound_s = given["bound_s"]};
    LoadLog log{
        .latencies_s = given["latencies_s"], .last_issue_s = given["last_issue_s"], .elapsed_s = given["elapsed_s"]};
    log.samples = std::ssize(log.latencies_s);
    LoadVerdict const verdict = judge(rules, log);
    nlohmann::json answer = {{"valid", verdict.is_valid()},
                             {"unmet", nlohmann::json::array()},
                             {"estimate_s", verdict.estimate_s.value_or(0)}};
    for (double const share : {0.5, 0.9, 0.99}) {
        answer["percentiles_s"].push_back(verdict.latency_s(share).value());
    }
    for (UnmetRule const& unmet : verdict.unmet) {
        answer["unmet"].push_back(unmet.rule);
    }
    std::cout << answer << '\n';
    return 0;
}
