#include "workflows/farm/attempts.hpp"

#include "core/log.hpp"
#include "node/monitor/monitor.hpp"
#include "report/json.hpp"

#include <fmt/core.h>

#include <chrono>
#include <fstream>

namespace wirespeed {

using report::Json;

double unix_time_s()
{
    return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

std::vector<Attempt> read_attempts(std::filesystem::path const& log)
{
    std::vector<Attempt> attempts;
    std::ifstream lines(log);
    for (std::string text; std::getline(lines, text);) {
        try {
            Json const line = text.empty() ? Json() : Json::parse(text);
            if (line.contains("began_unix_s")) {
                attempts.push_back({line.at("began_unix_s"), line.at("node")});
            } else if (line.contains("input") && !attempts.empty()) {
                attempts.back().outcomes[line.at("input")] = {line.at("exit_status"), line.value("cause", ""),
                                                              line.value("seal", ""), line.at("ended_unix_s")};
            }
        } catch (Json::exception const&) { // the result's own check still holds
        }
    }
    return attempts;
}

AttemptLog::AttemptLog(std::filesystem::path path) : path_(std::move(path))
{
    // On a line of its own, even if the last attempt's was cut short.
    Json const line = {{"began_unix_s", unix_time_s()}, {"node", node::host_name()}};
    append(fmt::format("{}{}", exists(path_) ? "\n" : "", report::to_text(line)));
}

void AttemptLog::add(std::size_t input, InputOutcome const& outcome)
{
    Json line = {{"input", input}, {"ended_unix_s", unix_time_s()}, {"exit_status", outcome.exit_status}};
    line[outcome.exit_status == 0 ? "seal" : "cause"] = outcome.exit_status == 0 ? outcome.seal : outcome.cause;
    append(report::to_text(line));
}

// It is closed each time, so that other machines see the line.
void AttemptLog::append(std::string const& line)
{
    std::scoped_lock const lock(mutex_);
    if (!(std::ofstream(path_, std::ios::app) << line + "\n" << std::flush)) {
        warn(path_.string() + ": it cannot be written, so status will know less of this job");
    }
}

} // namespace wirespeed
