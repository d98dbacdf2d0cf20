#include "workflows/sizing/tune_command.hpp"

#include "core/check.hpp"
#include "core/scope.hpp"
#include "core/text.hpp"
#include "node/child.hpp"

#include <algorithm>
#include <csignal>
#include <numeric>
#include <set>
#include <sstream>

namespace wirespeed {
namespace {

void check_placeholders(CommandTuneJob const& job)
{
    if (job.placeholders.empty()) {
        refuse("a command needs something to search: --try NAME=A,B,C, with {{NAME}} among its words");
    }
    std::set<std::string> names;
    for (Placeholder const& each : job.placeholders) {
        if (!names.insert(each.name).second) {
            refuse("--try gives {} twice", each.name);
        }
        if (!node::has_placeholder(job.command, each.name)) {
            refuse("the command has no {{{}}} in it", each.name);
        }
    }
}

CommandTrial run_trial(CommandTuneJob const& job, Values const& values)
{
    node::Transcript const said;
    Clock::time_point const start = Clock::now();
    node::Child const child(
        {.arguments = node::filled(job.command, values), .output = said.descriptor(), .errors = said.descriptor()});
    std::stop_callback const on_stop(job.stop, [&] { child.signal(SIGTERM); });
    node::ExitStatus const status = child.wait();
    double const seconds = std::chrono::duration<double>(Clock::now() - start).count();
    if (job.stop.stop_requested()) {
        fail("the search was stopped");
    }
    if (status.code == 0) {
        return {values, seconds};
    }
    std::string const last = printable(said.text(300));
    return {values, std::nullopt, fmt::format("it {}{}", status.describe(), last.empty() ? "" : ": " + last)};
}

} // namespace

Placeholder parse_placeholder(std::string const& text)
{
    std::size_t const equals = text.find('=');
    Placeholder placeholder{text.substr(0, equals)};
    if (equals == std::string::npos || equals == 0 || placeholder.name.find_first_of("{}") != std::string::npos) {
        refuse("--try takes NAME=A,B,C, not \"{}\"", text);
    }
    std::istringstream values(text.substr(equals + 1) + ",");
    for (std::string value; std::getline(values, value, ',');) {
        placeholder.values.push_back(value);
    }
    return placeholder;
}

CommandTuneResult tune_command(CommandTuneJob const& job)
{
    check_placeholders(job);
    // The search sees each value's place in its list.
    std::vector<node::Knob> knobs;
    node::Choice first;
    for (Placeholder const& each : job.placeholders) {
        node::Knob& knob =
            knobs.emplace_back(node::Knob{each.name, std::vector<double>(each.values.size()), each.values.size()});
        std::iota(knob.values.begin(), knob.values.end(), 0.0);
        first[each.name] = 0;
    }
    auto const values_of = [&](node::Choice const& choice) {
        Values values;
        for (Placeholder const& each : job.placeholders) {
            values[each.name] = each.values.at(static_cast<std::size_t>(choice.at(each.name)));
        }
        return values;
    };

    Clock::time_point const start = Clock::now();
    if (CommandTrial const warm_up = run_trial(job, values_of(first)); !warm_up.seconds) { // it fills the caches
        refuse("the command must work with the first of each list, but {}", warm_up.failure);
    }
    CommandTuneResult result;
    auto const rate_of = [&](node::Choice const& choice) {
        CommandTrial const& trial = result.trials.emplace_back(run_trial(job, values_of(choice)));
        job.on_trial(trial);
        if (!trial.seconds) {
            refuse("{}", trial.failure);
        }
        return 1 / *trial.seconds;
    };
    node::SearchResult const found = node::search(
        knobs, first, rate_of, [&] { return Clock::now() - start < std::chrono::duration<double>(job.budget_s); });

    auto const mean_seconds = [&](Values const& values) {
        double sum = 0;
        int count = 0;
        for (CommandTrial const& trial : result.trials) {
            if (trial.values == values && trial.seconds) {
                sum += *trial.seconds;
                ++count;
            }
        }
        return sum / count;
    };
    result.best = values_of(found.best);
    result.first_s = mean_seconds(values_of(first));
    result.best_s = mean_seconds(result.best);
    result.noise = found.noise;
    result.ran_out_of_time = found.ran_out_of_time;
    return result;
}

} // namespace wirespeed
