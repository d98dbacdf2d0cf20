#pragma once

#include "workflows/farm/status.hpp"

namespace wirespeed {

/// Inputs that need someone's attention for the same cause, but for names and numbers.
struct Trouble {
    InputState state;
    std::vector<InputStatus const*> inputs;
    std::map<std::string, int> nodes; ///< how many of them ended on each
};

/// The commonest first.
std::vector<Trouble> troubles_of(CampaignStatus const& campaign);

/// "200 inputs: 190 done, 9 running, 1 failed.", and the rate and the time left if they are known.
std::string totals_of(CampaignStatus const& campaign);

/// For a terminal: the totals, and a few lines for each of the main troubles.
std::string summary_of(Ledger const& ledger, CampaignStatus const& campaign);

/// All but the list of inputs. docs/farms.md gives the keys.
report::Json figures_of(CampaignStatus const& campaign);
report::Json to_json(InputStatus const& status);

} // namespace wirespeed
