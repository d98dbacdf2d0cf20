#include "core/check.hpp"
#include "core/log.hpp"
#include "node/record/record_file.hpp"
#include "workflows/farm/ledger.hpp"
#include "workflows/farm/submit.hpp"

#include <thread>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Queue = std::map<fs::path, node::QueuedJob>;

/// A busy scheduler fails to answer now and then.
Queue ask_patiently(Ledger const& ledger)
{
    for (int attempt = 1;; ++attempt) {
        try {
            return ledger.queued_inputs();
        } catch (Error const& error) {
            if (attempt == 5) {
                fail("{}; the jobs go on, and the same command follows them again", error.what());
            }
            warn(error.what());
            std::this_thread::sleep_for(attempt * 10s);
        }
    }
}

std::optional<Report> report_on(Ledger const& ledger, fs::path const& page)
{
    std::vector<fs::path> records = ledger.gather_records();
    std::erase_if(records, [](fs::path const& record) { // one that a node's crash has cut off must not cost the report
        try {
            node::read_record(record);
            return false;
        } catch (InputError const& error) {
            warn(error.what());
            return true;
        }
    });
    return records.empty() ? std::nullopt : std::optional(make_report({records, page}));
}

} // namespace

FarmOutcome wait_for(SubmitJob const& job, std::function<void(FarmProgress const&)> const& on_progress)
{
    fs::path const& results = job.files.output;
    std::vector<OutputPlan> left = plan_outputs(job.files.inputs, results / "", {});
    int const total = static_cast<int>(left.size());
    Ledger const ledger(results);
    Clock::time_point const start = Clock::now();
    Queue queue;
    for (bool can_move = true; can_move;) {
        queue = ask_patiently(ledger);
        std::erase_if(left, is_done);
        on_progress({total - static_cast<int>(left.size()), total});
        can_move = std::ranges::any_of(queue, [](auto const& each) { return !each.second.hold; });
        // Seldom, once it has gone on for long: the scheduler serves everyone.
        std::this_thread::sleep_for(can_move ? std::clamp<Clock::duration>((Clock::now() - start) / 30, 1s, 60s) : 0s);
    }

    FarmOutcome outcome{.report = report_on(ledger, results / "farm" / "report.html")};
    for (OutputPlan const& plan : left) {
        fs::path const input = fs::absolute(plan.inputs.front()).lexically_normal();
        auto const held = queue.find(input.filename());
        outcome.missing.push_back(
            held != queue.end() ? fmt::format("{}: its job is held: {}", input.string(), held->second.hold.value())
                                : fmt::format("{}: see {}", input.string(), ledger.messages_about(input).string()));
    }
    return outcome;
}

} // namespace wirespeed
