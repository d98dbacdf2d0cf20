#include "node/load/generator.hpp"

#include "core/scope.hpp"
#include "node/load/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <random>
#include <thread>

namespace wirespeed::node {
namespace {

Clock::duration span_of(double seconds)
{
    return std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(std::min(seconds, 1e9)));
}

class Generator {
  public:
    Generator(LoadRules const& rules, Feeding const& feeding, Work const& work)
        : rules_(rules), feeding_(feeding), work_(work)
    {
    }

    LoadLog run()
    {
        std::vector<std::jthread> workers(feeding_.workers);
        std::unique_lock lock(mutex_);
        std::ranges::generate(workers, [this] { return std::jthread(&Generator::serve, this); });
        start_ = Clock::now();
        cap_ = start_ + span_of(rules_.max_duration_s.value_or(1e9));
        if (rules_.scenario == Scenario::server) {
            issue_at_random(lock);
        } else {
            issue_in_turn(lock);
        }
        expects_more_ = false;
        issued_.notify_all();
        wait_until_idle(lock);
        is_over_ = true;
        issued_.notify_all();
        lock.unlock();
        workers.clear();
        log_.unfinished = next_sample_ - log_.samples;
        return log_;
    }

  private:
    using Lock = std::unique_lock<std::mutex>;

    /// Samples that are waiting, all of one query.
    struct Waiting {
        std::int64_t first;
        std::int64_t end;
        Clock::time_point scheduled;
    };

    double seconds_at(Clock::time_point time) const { return std::chrono::duration<double>(time - start_).count(); }

    bool wants_more(std::int64_t queries) const
    {
        if (rules_.queries) {
            return queries < *rules_.queries;
        }
        return log_.last_issue_s < rules_.min_duration_s || queries < fewest_queries_;
    }

    void issue(std::int64_t samples, Clock::time_point scheduled)
    {
        queue_.push_back({next_sample_, next_sample_ + samples, scheduled});
        next_sample_ += samples;
        waiting_ += samples;
        log_.last_issue_s = seconds_at(scheduled);
        if (samples == 1 && feeding_.batch == 1) {
            issued_.notify_one();
        } else {
            issued_.notify_all();
        }
    }

    void issue_in_turn(Lock& lock)
    {
        if (rules_.scenario == Scenario::offline) {
            auto const expected = static_cast<std::int64_t>(std::ceil(1.1 * rules_.min_duration_s * rules_.rate));
            issue(rules_.queries.value_or(std::max(expected, rules_.min_offline_samples)), start_);
            return;
        }
        for (std::int64_t queries = 0; wants_more(queries) && !is_over_; ++queries) {
            issue(rules_.scenario == Scenario::multi_stream ? multi_stream_samples : 1, Clock::now());
            wait_until_idle(lock);
        }
    }

    void issue_at_random(Lock& lock)
    {
        expects_more_ = true;
        std::mt19937_64 random(rules_.seed);
        Clock::time_point scheduled = start_;
        for (std::int64_t queries = 0; wants_more(queries); ++queries) {
            scheduled += span_of(-std::log1p(-std::ldexp(static_cast<double>(random() >> 11U), -53)) / rules_.rate);
            if (ended_.wait_until(lock, std::min(scheduled, cap_), [&] { return is_over_; })) {
                return;
            }
            log_.was_capped = scheduled > cap_;
            bool const is_hopeless =
                !queue_.empty() && scheduled - queue_.front().scheduled > span_of(3 * rules_.latency_bound_s + 1);
            if (log_.was_capped || is_hopeless) {
                return;
            }
            issue(1, scheduled);
        }
    }

    void wait_until_idle(Lock& lock)
    {
        if (!ended_.wait_until(lock, cap_, [&] { return log_.samples == next_sample_ || is_over_; })) {
            log_.was_capped = is_over_ = true;
        }
    }

    /// Waits for a batch, and gives false if the run is over.
    bool take(Lock& lock, std::vector<std::int64_t>& samples, std::vector<Clock::time_point>& scheduled)
    {
        while (!is_over_) {
            if (queue_.empty()) {
                issued_.wait(lock);
                continue;
            }
            Clock::time_point const due = queue_.front().scheduled + span_of(feeding_.batch_timeout_ms / 1e3);
            if (waiting_ >= feeding_.batch || !expects_more_ || Clock::now() >= due) {
                break;
            }
            issued_.wait_until(lock, due);
        }
        samples.clear();
        scheduled.clear();
        for (; !is_over_ && !queue_.empty() && std::ssize(samples) < feeding_.batch; --waiting_) {
            samples.push_back(queue_.front().first++);
            scheduled.push_back(queue_.front().scheduled);
            if (queue_.front().first == queue_.front().end) {
                queue_.pop_front();
            }
        }
        return !samples.empty();
    }

    void serve()
    {
        std::vector<std::int64_t> samples;
        std::vector<Clock::time_point> scheduled;
        Lock lock(mutex_);
        while (take(lock, samples, scheduled)) {
            lock.unlock();
            std::optional<std::string> const failure = attempt(samples);
            Clock::time_point const end = Clock::now();
            lock.lock();
            if (failure) {
                log_.failure = log_.failure.empty() ? *failure : log_.failure;
                is_over_ = true;
            } else {
                std::ranges::for_each(scheduled, [&](Clock::time_point time) { complete(time, end); });
            }
            if (is_over_ || log_.samples == next_sample_) {
                ended_.notify_all();
            }
        }
    }

    std::optional<std::string> attempt(std::span<std::int64_t const> samples) const
    {
        try {
            work_(samples);
            return std::nullopt;
        } catch (std::exception const& error) {
            return error.what();
        }
    }

    void complete(Clock::time_point scheduled, Clock::time_point end)
    {
        log_.elapsed_s = std::max(log_.elapsed_s, seconds_at(end));
        ++log_.samples;
        if (rules_.scenario != Scenario::multi_stream) {
            log_.latencies_s.push_back(seconds_at(end) - seconds_at(scheduled));
        } else if (log_.samples % multi_stream_samples == 0) {
            log_.latencies_s.push_back(log_.elapsed_s - seconds_at(scheduled));
        }
    }

    LoadRules const& rules_;
    Feeding const& feeding_;
    Work const& work_;
    std::int64_t const fewest_queries_ =
        queries_needed(rules_.scenario == Scenario::server ? 0 : 1, percentile_of(rules_.scenario));
    Clock::time_point start_;
    Clock::time_point cap_;

    std::mutex mutex_;
    std::condition_variable issued_;
    std::condition_variable ended_;
    std::deque<Waiting> queue_;
    std::int64_t waiting_ = 0;
    std::int64_t next_sample_ = 0;
    bool expects_more_ = false; ///< before the queue has been emptied
    bool is_over_ = false;
    LoadLog log_;
};

} // namespace

LoadLog run_load(LoadRules const& rules, Feeding const& feeding, Work const& work)
{
    return Generator(rules, feeding, work).run();
}

std::optional<double> highest_rate(double ceiling, std::function<bool(double rate)> const& holds)
{
    double low = 0;
    double high = ceiling;
    for (int step = 0; step < 6; ++step) {
        double const middle = (low + high) / 2;
        (holds(middle) ? low : high) = middle;
    }
    return low > 0 ? std::optional(low) : std::nullopt;
}

} // namespace wirespeed::node
