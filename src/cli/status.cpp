#include "cli/commands.hpp"
#include "workflows/farm/summary.hpp"

namespace wirespeed::cli {
namespace {

struct StatusArguments {
    std::filesystem::path results;
    bool verifies = false;
    std::vector<std::string> listed; ///< states
};

Answer tell_status(StatusArguments const& arguments)
{
    Ledger const ledger = open_campaign(arguments.results);
    CampaignStatus const campaign = campaign_status(ledger, {arguments.verifies, arguments.verifies});
    Answer answer{arguments.listed.empty() ? summary_of(ledger, campaign) : "", figures_of(campaign)};
    report::Json& inputs = answer.json["inputs"] = report::Json::array();
    for (InputStatus const& each : campaign.inputs) {
        bool const is_listed = std::ranges::count(arguments.listed, name_of(each.state)) > 0;
        if (is_listed) {
            answer.text.append(inputs.empty() ? "" : "\n").append(printable(each.input));
        }
        if (is_listed || arguments.listed.empty()) {
            inputs.push_back(to_json(each));
        }
    }
    return answer;
}

} // namespace

void add_status(CLI::App& program)
{
    auto const given = std::make_shared<StatusArguments>();
    CLI::App& command = add_command(program, "status", "Say what has become of each input of a campaign",
                                    [=] { return tell_status(*given); });
    command.add_option("results", given->results, "The folder that submit was given")->type_name("FOLDER")->required();
    command.add_flag("--verify", given->verifies, "Read every result again, and ask the servers about URLs");
    command.add_option("--list", given->listed, "Only name the inputs in these states, one on each line")
        ->check(CLI::IsMember(std::vector<std::string>(input_state_names.begin(), input_state_names.end())))
        ->delimiter(',')
        ->allow_extra_args(false)
        ->type_name("STATES");
}

} // namespace wirespeed::cli
