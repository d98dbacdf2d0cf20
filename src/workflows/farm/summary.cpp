#include "workflows/farm/summary.hpp"

#include "core/text.hpp"
#include "files/remote/url.hpp"

#include <fmt/ranges.h>

namespace wirespeed {
namespace {

using report::Json;

/// A cause without the words that have the input's name in them, and with # for each number but an exit status or a
/// signal.
std::string kind_of_cause(InputStatus const& status)
{
    std::string cause = status.cause;
    std::string const name = remote::file_name_of(status.input);
    for (std::size_t at = 0; !name.empty() && (at = cause.find(name)) != std::string::npos;) {
        std::size_t const begin = cause.rfind(' ', at) + 1;
        cause.erase(begin, at + name.size() - begin);
    }
    std::string kind;
    bool keeps_number = false;
    for (char const letter : cause) {
        bool const is_digit = letter >= '0' && letter <= '9';
        keeps_number = is_digit && (keeps_number || kind.ends_with("exited with ") || kind.ends_with("signal "));
        if (!is_digit || keeps_number) {
            kind += letter;
        } else if (!kind.ends_with('#')) {
            kind += '#';
        }
    }
    return kind;
}

} // namespace

std::vector<Trouble> troubles_of(CampaignStatus const& campaign)
{
    std::map<std::pair<InputState, std::string>, std::size_t> places;
    std::vector<Trouble> troubles;
    for (InputStatus const& each : campaign.inputs) {
        if (each.state == InputState::done || each.state == InputState::queued || each.state == InputState::running) {
            continue;
        }
        auto const [place, is_new] = places.try_emplace({each.state, kind_of_cause(each)}, troubles.size());
        Trouble& trouble = is_new ? troubles.emplace_back(Trouble{each.state}) : troubles[place->second];
        trouble.inputs.push_back(&each);
        if (each.state == InputState::failed && !each.node.empty()) {
            ++trouble.nodes[each.node];
        }
    }
    std::ranges::stable_sort(troubles, std::greater(), [](Trouble const& each) { return each.inputs.size(); });
    return troubles;
}

std::string totals_of(CampaignStatus const& campaign)
{
    std::vector<std::string> parts;
    for (std::size_t state = 0; state < input_state_names.size(); ++state) {
        if (std::size_t const count = campaign.count(static_cast<InputState>(state)); count > 0 || state == 0) {
            parts.push_back(fmt::format("{} {}", count, input_state_names[state]));
        }
    }
    std::string text = fmt::format("{}: {}.", counted(campaign.inputs.size(), "input"), fmt::join(parts, ", "));
    if (campaign.inputs_per_hour) {
        std::optional<double> const left_s = campaign.seconds_left();
        text += fmt::format(" {} an hour while jobs ran{}.", rounded(*campaign.inputs_per_hour),
                            left_s ? fmt::format(", so about {} left", in_time_units(*left_s)) : "");
    }
    return text;
}

std::string summary_of(Ledger const& ledger, CampaignStatus const& campaign)
{
    constexpr std::size_t most_troubles = 10;
    constexpr std::size_t most_named = 3;
    std::string text = totals_of(campaign);
    std::vector<Trouble> const troubles = troubles_of(campaign);
    for (Trouble const& trouble : std::span(troubles).first(std::min(troubles.size(), most_troubles))) {
        std::size_t const count = trouble.inputs.size();
        text += fmt::format("\n\n{} {}: {}", count, name_of(trouble.state), trouble.inputs.front()->cause);
        for (InputStatus const* const each : std::span(trouble.inputs).first(std::min(count, most_named))) {
            text += "\n  " + printable(each->input.empty() ? each->result : each->input);
            if (each->state == InputState::failed) {
                text += fmt::format(" ({}{}; see {})", counted(each->attempts, "attempt"),
                                    each->node.empty() ? "" : ", on " + printable(each->node),
                                    (ledger.results / each->job).string());
            }
        }
        text += count > most_named ? fmt::format("\n  and {} more", count - most_named) : "";
    }
    if (troubles.size() > most_troubles) {
        text += fmt::format("\n\n{} not shown; --json lists every input.",
                            counted(troubles.size() - most_troubles, "rarer cause"));
    }
    return text;
}

Json figures_of(CampaignStatus const& campaign)
{
    Json json = {{"total", campaign.inputs.size()}};
    for (std::size_t state = 0; state < input_state_names.size(); ++state) {
        json[input_state_names[state]] = campaign.count(static_cast<InputState>(state));
    }
    json["inputs_per_hour"] = report::or_null(campaign.inputs_per_hour);
    json["time_left_s"] = report::or_null(campaign.seconds_left());
    json["causes"] = Json::array();
    for (Trouble const& trouble : troubles_of(campaign)) {
        json["causes"].push_back({{"state", name_of(trouble.state)},
                                  {"count", trouble.inputs.size()},
                                  {"cause", trouble.inputs.front()->cause},
                                  {"first", trouble.inputs.front()->input},
                                  {"nodes", trouble.nodes}});
    }
    return json;
}

Json to_json(InputStatus const& status)
{
    return {{"input", status.input},
            {"state", name_of(status.state)},
            {"cause", report::or_null(status.cause)},
            {"attempts", status.attempts},
            {"node", report::or_null(status.node)},
            {"result", status.result},
            {"job", report::or_null(status.job.string())}};
}

} // namespace wirespeed
