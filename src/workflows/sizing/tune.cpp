#include "workflows/sizing/tune.hpp"

#include "core/check.hpp"
#include "runtime/device.hpp"
#include "workflows/sizing/file_trial.hpp"

#include <bit>

namespace wirespeed {
namespace {

using node::Choice;
using node::Knob;
using node::Scenario;

/// 1, 2, 3, 4, 6, 8, 12... and `most` itself.
std::vector<double> counts_up_to(int most)
{
    std::vector<double> counts;
    for (int count = 1; count < most;
         count += static_cast<int>(std::max(std::bit_floor(static_cast<unsigned>(count)) / 2, 1U))) {
        counts.push_back(count);
    }
    counts.push_back(most);
    return counts;
}

class Tuner {
  public:
    explicit Tuner(TuneJob const& job)
        : job_(job), options_(job.bench.options), is_for_files_(!job.files.inputs.empty())
    {
    }

    TuneResult run()
    {
        prepare();
        auto const measure = [this](Choice const& choice) { return timed_trial(choice); };
        if (is_for_files_) {
            choose_cores();
        }
        result_.search = node::search(knobs_, first_, measure, [this] { return has_time(); });
        result_.tuned.settings = result_.search.best;
        bool const is_latency = result_.figure.starts_with("latency");
        result_.before = is_latency ? 1e3 / result_.search.first_score : result_.search.first_score;
        result_.after = is_latency ? 1e3 / result_.search.best_score : result_.search.best_score;
        return result_;
    }

  private:
    void add_knob(std::string const& name, double first, std::vector<double> values)
    {
        first_[name] = first;
        knobs_.push_back({name, std::move(values)});
    }

    void prepare()
    {
        Processor processor(options_);
        options_.device = processor.device_names();
        options_.tuned_for.clear();
        is_cpu_ = processor.device().is_cpu();
        most_cores_ = std::max(processor.threads().count() / device_count(options_), 1);
        result_.tuned = {processor.device().product(), is_for_files_ ? "files" : name_of(job_.bench.scenario)};
        result_.figure = "frames_per_second";
        if (!is_cpu_) {
            add_knob("streams", options_.gpu.streams, counts_up_to(6));
            add_knob("copy_streams", options_.gpu.copy_streams, {0, 1, 2});
            add_knob("frames_in_flight", options_.gpu.frames_in_flight, counts_up_to(16));
        }
        if (!is_for_files_) {
            prepare_load(processor);
        }
    }

    void prepare_load(Processor& processor)
    {
        BenchJob const& bench = job_.bench;
        LoadedChain const chain(processor, frames_.emplace(processor, bench.input, bench.read), bench.feeding);
        rules_ = bench.rules_on(processor.device());
        rules_.max_duration_s = trial_s() * (bench.scenario == Scenario::offline ? 2 : 1) +
                                3 * node::multi_stream_samples / chain.rough_rate();
        rules_.min_duration_s = trial_s();
        // Near the limit, the settings with the shortest tail are those that bear the highest rate.
        rules_.rate = bench.rate.value_or((bench.scenario == Scenario::server ? 0.8 : 1) * chain.rough_rate());
        if (bench.scenario != Scenario::offline) {
            result_.figure = fmt::format("latency_p{:.0f}_ms", 100 * percentile_of(bench.scenario));
        }
        if (is_cpu_) {
            add_knob("threads_per_device", most_cores_, counts_up_to(most_cores_));
        } else if (bench.scenario != Scenario::single_stream) {
            add_knob("workers_per_device", std::max(chain.feeding().workers / device_count(options_), 1),
                     counts_up_to(most_cores_));
            add_knob("batch", bench.feeding.batch, {1, 2, 4, 8});
        }
        if (!is_cpu_ && bench.scenario == Scenario::server) {
            add_knob("batch_timeout_ms", bench.feeding.batch_timeout_ms, {0, 0.5, 1, 2, 4});
        }
    }

    /// The fewest that reach 95 % of the best rate. It starts from the most, so that a short budget errs upwards.
    void choose_cores()
    {
        std::vector<double> const counts = counts_up_to(most_cores_);
        double best = 0;
        for (auto cores = counts.rbegin(); cores != counts.rend() && (best == 0 || has_time()); ++cores) {
            Choice choice = first_;
            choice["threads_per_device"] = *cores;
            double const rate = timed_trial(choice) / device_count(options_);
            result_.frames_per_s_by_cores.emplace(result_.frames_per_s_by_cores.begin(), *cores, rate);
            best = std::max(best, rate);
        }
        first_["threads_per_device"] = std::ranges::find_if(result_.frames_per_s_by_cores, [&](auto const& each) {
                                           return each.second >= 0.95 * best;
                                       })->first;
        longest_trial_s_ = 0; // those with few cores were slow
    }

    double trial_s() const { return job_.bench.duration_s.value_or(is_for_files_ ? 2 : 1); }
    double elapsed_s() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }
    bool has_time() const { return elapsed_s() + std::max(longest_trial_s_, trial_s()) <= job_.budget_s; }

    double timed_trial(Choice const& choice)
    {
        double const before_s = elapsed_s();
        double const score = trial(choice);
        longest_trial_s_ = std::max(longest_trial_s_, elapsed_s() - before_s);
        if (job_.on_trial) {
            job_.on_trial({choice, score});
        }
        return score;
    }

    /// Frames a second, or one over the latency.
    double trial(Choice const& choice)
    {
        Options options = options_;
        node::Feeding feeding = job_.bench.feeding;
        apply_settings(choice, options, feeding);
        Processor processor(options);
        if (is_for_files_) {
            return file_rate(processor, job_.files, trial_s());
        }
        node::LoadLog const log = LoadedChain(processor, frames_.value(), feeding).run(rules_);
        if (!log.failure.empty() || log.latencies_s.empty()) {
            fail("a trial failed: {}", log.failure.empty() ? "no query ended within it" : log.failure);
        }
        return rules_.scenario == Scenario::offline
                   ? log.samples_per_s()
                   : 1 / node::judge(rules_, log).latency_s(percentile_of(rules_.scenario)).value();
    }

    TuneJob const& job_;
    Clock::time_point start_ = Clock::now();
    Options options_;
    bool is_for_files_;
    bool is_cpu_ = false;
    int most_cores_ = 1;
    std::optional<BenchFrames> frames_;
    node::LoadRules rules_;
    std::vector<Knob> knobs_;
    Choice first_;
    double longest_trial_s_ = 0;
    TuneResult result_;
};

} // namespace

TuneResult tune(TuneJob const& job)
{
    return Tuner(job).run();
}

} // namespace wirespeed
