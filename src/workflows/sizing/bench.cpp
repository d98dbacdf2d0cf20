#include "workflows/sizing/bench.hpp"

#include "node/monitor/monitor.hpp"
#include "runtime/device.hpp"

namespace wirespeed {
namespace {

using node::Scenario;

class Bench {
  public:
    explicit Bench(BenchJob const& job)
        : job_(job), processor_(job.options), frames_(processor_, job.input, job.read),
          chain_(processor_, frames_, job.feeding)
    {
    }

    BenchResult run()
    {
        if (job_.scenario == Scenario::server && !job_.rate) {
            return search();
        }
        BenchResult result = measure(job_, job_.rate.value_or(chain_.rough_rate()));
        for (int retry = 0; retry < 3 && job_.scenario == Scenario::offline && !job_.rate && !job_.queries &&
                            !result.log.was_capped && result.verdict.lacks("duration");
             ++retry) {
            result = measure(job_, result.log.samples_per_s()); // it was faster than in the warm-up
        }
        return result;
    }

  private:
    BenchResult measure(BenchJob const& job, double rate)
    {
        BenchResult result{job.rules_on(processor_.device()), chain_.feeding()};
        result.rules.rate = rate;
        std::vector<std::string> uuids;
        for (Device const* const device : processor_.devices()) {
            uuids.insert(uuids.end(), device->is_cpu() ? 0 : 1, device->uuid());
        }
        node::Monitor monitor(
            {.subject = node::Subject::self, .gpus = [uuids] { return node::find_gpus_among(uuids); }});
        result.log = chain_.run(result.rules);
        node::Run const watched = monitor.finish();

        result.verdict = node::judge(result.rules, result.log);
        result.device = processor_.device_names();
        result.product = processor_.device().product();
        result.real_time_factor = result.log.samples_per_s() * frames_.readout_s();
        result.joules_per_frame =
            result.log.samples > 0 ? watched.energy() : node::Reading::missing("no frame was done");
        if (result.joules_per_frame.value) {
            *result.joules_per_frame.value /= static_cast<double>(result.log.samples);
        }
        result.disturbances = watched.disturbances();
        return result;
    }

    /// A slow device cannot reach the count of queries within the cap, whatever the rate. That is no fault of the rate.
    static bool holds(BenchResult const& result)
    {
        node::LoadVerdict const& verdict = result.verdict;
        bool const is_cut_short = result.log.was_capped || result.rules.queries;
        return verdict.is_valid() ||
               (is_cut_short && result.log.samples > 0 && !verdict.lacks("latency_bound") && !verdict.lacks("failure"));
    }

    /// The search is made of short runs. An official run then has to confirm it, if need be at a lower rate.
    BenchResult search()
    {
        std::optional<BenchResult> best;
        BenchResult latest;
        auto const attempt = [&](BenchJob const& job, double rate) {
            if (latest.log.failure.empty()) {
                latest = measure(job, rate);
                job_.on_step ? job_.on_step(rate, holds(latest)) : void();
            }
            if (holds(latest)) {
                best = latest;
                best->highest_rate = rate;
            }
            return holds(latest);
        };
        BenchJob brief = job_;
        brief.is_official = false;
        std::optional<double> const found =
            node::highest_rate(1.1 * chain_.rough_rate(), [&](double rate) { return attempt(brief, rate); });
        if (found && job_.is_official) {
            best.reset();
            for (int step = 0; step < 4 && !attempt(job_, *found * (1 - 0.03 * step)); ++step) {
            }
        }
        return best && latest.log.failure.empty() ? *best : latest;
    }

    BenchJob const& job_;
    Processor processor_;
    BenchFrames frames_;
    LoadedChain chain_;
};

} // namespace

node::LoadRules BenchJob::rules_on(Device const& device) const
{
    node::LoadRules rules{.scenario = scenario, .max_duration_s = max_duration_s, .queries = queries, .seed = seed};
    rules.latency_bound_s = latency_bound_ms.value_or(device.is_cpu() ? 5000 : 50) / 1e3;
    if (is_official) {
        rules.min_duration_s = node::official_duration_s;
        rules.min_offline_samples = node::official_offline_samples;
    } else {
        rules.min_duration_s = duration_s.value_or(rules.min_duration_s);
        rules.max_duration_s = max_duration_s.value_or(std::max(60.0, 4 * rules.min_duration_s));
    }
    return rules;
}

BenchResult run_bench(BenchJob const& job)
{
    return Bench(job).run();
}

} // namespace wirespeed
