#include "node/load/scenario.hpp"

#include <algorithm>

namespace wirespeed::node {

std::map<std::string, Scenario> const& scenario_names()
{
    static std::map<std::string, Scenario> const names = {{"offline", Scenario::offline},
                                                          {"server", Scenario::server},
                                                          {"single-stream", Scenario::single_stream},
                                                          {"multi-stream", Scenario::multi_stream}};
    return names;
}

std::string const& name_of(Scenario scenario)
{
    return std::ranges::find(scenario_names(), scenario, [](auto const& entry) { return entry.second; })->first;
}

} // namespace wirespeed::node
