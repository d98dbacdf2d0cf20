#include "core/log.hpp"
#include "workflows/farm/campaign_report.hpp"
#include "workflows/farm/submit.hpp"

#include <thread>
#include <unordered_set>

namespace wirespeed {
namespace {

using namespace std::chrono_literals;

/// A busy scheduler fails to answer now and then.
CampaignStatus ask_patiently(Ledger const& ledger)
{
    for (int attempt = 1;; ++attempt) {
        try {
            return campaign_status(ledger);
        } catch (Error const& error) {
            if (attempt == 5) {
                fail("{}; the jobs go on, and the same command follows them again", error.what());
            }
            warn(error.what());
            std::this_thread::sleep_for(attempt * 10s);
        }
    }
}

} // namespace

FarmOutcome wait_for(SubmitJob const& given, std::function<void(FarmProgress const&)> const& on_progress)
{
    SubmitJob const job = checked(given);
    std::unordered_set<std::string> const inputs(job.files.inputs.begin(), job.files.inputs.end());
    Clock::time_point const start = Clock::now();
    for (FarmOutcome outcome{static_cast<int>(inputs.size())};; outcome.undone.clear()) {
        Ledger const ledger = open_campaign(job.files.output);
        CampaignStatus const campaign = ask_patiently(ledger);
        std::ranges::copy_if(campaign.inputs, std::back_inserter(outcome.undone), [&](InputStatus const& each) {
            return each.state != InputState::done && inputs.contains(each.input);
        });
        on_progress({outcome.total - static_cast<int>(outcome.undone.size()), outcome.total});
        if (campaign.moving_jobs == 0) {
            outcome.report = report_on_campaign(ledger, campaign, ledger.results / "farm" / "report.html");
            return outcome;
        }
        // Seldom, once it has gone on for long: the scheduler serves everyone.
        std::this_thread::sleep_for(std::clamp<Clock::duration>((Clock::now() - start) / 30, 1s, 60s));
    }
}

} // namespace wirespeed
