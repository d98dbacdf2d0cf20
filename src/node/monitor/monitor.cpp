#include "node/monitor/monitor.hpp"

#include "core/check.hpp"
#include "core/log.hpp"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <ctime>

namespace wirespeed::node {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

double own_cpu_s()
{
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

/// True once in each period.
class Every {
  public:
    explicit Every(Clock::duration period) : period_(period) {}

    bool is_due(Clock::time_point now)
    {
        bool const has_come = now >= next_;
        next_ = has_come ? now + period_ - 10ms : next_;
        return has_come;
    }

  private:
    Clock::duration period_;
    Clock::time_point next_;
};

} // namespace

Monitor::Monitor(MonitorSettings settings, std::vector<Recorder*> recorders)
    : settings_(std::move(settings)), recorders_(std::move(recorders)), watch_(settings_.gpus),
      alarm_(eventfd(0, EFD_CLOEXEC))
{
    recorders_.push_back(&run_);
    // With no job to hold up, there is time for a driver that has to wake its cards.
    Clock::time_point const deadline = Clock::now() + (settings_.subject == Subject::node ? 5s : 400ms);
    std::vector<GpuWatch::Answer> before;
    if (has_gpus(deadline)) {
        before = watch_.read(Depth::with_energy, {}, deadline);
    }
    if (settings_.subject != Subject::node) {
        tree_.emplace(settings_.subject == Subject::self ? ProcessTree::Kind::with_self : ProcessTree::Kind::children);
    }
    origin_ = Clock::now();
    own_cpu_before_s_ = own_cpu_s();
    JobStart const job{settings_.name,
                       settings_.command,
                       host_name(),
                       Seconds(std::chrono::system_clock::now().time_since_epoch()).count(),
                       {settings_.interval_s.value_or(1)}};
    tell([&](Recorder& recorder) { recorder.begin(job); });
    for (GpuWatch::Answer& answer : before) {
        attributions_.value()[answer.gpu].set_baseline(answer.state,
                                                       [&](pid_t pid) { return tree_ && tree_->includes(pid); });
        record(std::move(answer));
    }
    tell(&Recorder::checkpoint);
    thread_ = std::thread(&Monitor::work, this);
}

Monitor::~Monitor()
{
    stop_working();
}

Child const& Monitor::start(Command command)
{
    command.environment[MonitorLink::variable] = address();
    std::scoped_lock const lock(tree_mutex_);
    Child const& child = children_.emplace_back(command);
    tree_.value().add_child(child.pid());
    return child;
}

Run Monitor::finish(std::optional<ExitStatus> status)
{
    JobEnd end{seconds_at(Clock::now()), status};
    stop_working();
    record_stages();
    sample(Depth::with_energy, 200ms, true);
    if (!attributions_) {
        tell([](Recorder& recorder) {
            recorder.add_note("No GPU was watched: the driver had not answered by the end");
        });
    }
    if (settings_.subject != Subject::self) {
        end.monitor_cpu_s = own_cpu_s() - own_cpu_before_s_;
    }
    tell([&](Recorder& recorder) { recorder.end(end); });
    return run_;
}

void Monitor::work()
{
    Every full_reading(3s);
    Every scan(500ms);
    Every checkpoint(1s);
    // The first sample comes early, so that even a short job has one.
    for (Clock::time_point next = origin_ + 30ms; wait_until(next);) {
        Clock::time_point const now = Clock::now();
        sample(full_reading.is_due(now) ? Depth::full : Depth::brief, 90ms, scan.is_due(now));
        if (checkpoint.is_due(now)) {
            tell(&Recorder::checkpoint);
        }
        Seconds const interval(settings_.interval_s.value_or(now - origin_ < 10min ? 0.1 : 1));
        next = std::max(next + std::chrono::duration_cast<Clock::duration>(interval), Clock::now());
    }
}

void Monitor::stop_working()
{
    if (thread_.joinable()) {
        eventfd_write(alarm_.get(), 1);
        thread_.join();
    }
}

/// False if the work is to stop.
bool Monitor::wait_until(Clock::time_point time)
{
    do {
        std::array<pollfd, 2> sources{{{alarm_.get(), POLLIN}, {inbox_.descriptor(), POLLIN}}};
        auto const left =
            std::chrono::ceil<std::chrono::milliseconds>(std::clamp<Clock::duration>(time - Clock::now(), 0s, 1h));
        poll(sources.data(), sources.size(), static_cast<int>(left.count()));
        if (sources[0].revents != 0) {
            return false;
        }
        if (sources[1].revents != 0) {
            record_stages();
        }
    } while (Clock::now() < time);
    return true;
}

void Monitor::sample(Depth depth, Clock::duration patience, bool scans)
{
    Clock::time_point const now = Clock::now();
    std::vector<pid_t> job;
    if (tree_) {
        std::unique_lock lock(tree_mutex_);
        if (scans) {
            tree_->scan();
        }
        HostUse const use = tree_->sample();
        job = tree_->pids();
        lock.unlock();
        tell([&](Recorder& recorder) { recorder.add_host_sample(seconds_at(now), use); });
    }
    if (has_gpus(now)) {
        for (GpuWatch::Answer& answer : watch_.read(depth, std::move(job), now + patience)) {
            record(std::move(answer));
        }
    }
}

bool Monitor::has_gpus(Clock::time_point deadline)
{
    if (FoundGpus const* const found = attributions_ ? nullptr : watch_.found(deadline)) {
        attributions_.emplace(found->gpus.size());
        tell([&](Recorder& recorder) {
            std::ranges::for_each(found->notes, [&](std::string const& note) { recorder.add_note(note); });
            std::ranges::for_each(found->gpus, [&](auto const& gpu) { recorder.add_gpu(gpu->info()); });
        });
    }
    return attributions_ && !attributions_->empty();
}

void Monitor::record(GpuWatch::Answer answer)
{
    if (tree_) {
        std::scoped_lock const lock(tree_mutex_);
        attributions_.value()[answer.gpu].apply(
            answer.state, [&](pid_t pid) { return tree_->includes(pid) && may_be_gpu_client(pid); });
    } else {
        attribute_to_others(answer.state);
    }
    tell([&](Recorder& recorder) {
        recorder.add_gpu_sample(answer.gpu, seconds_at(answer.time), answer.state.readings);
    });
}

void Monitor::record_stages()
{
    for (StageSum const& sum : inbox_.take()) {
        StageCalls const calls{sum.name,
                               sum.on_device,
                               seconds_at(sum.start),
                               seconds_at(sum.end),
                               sum.calls,
                               sum.timed_calls,
                               Seconds(sum.busy).count(),
                               Seconds(sum.longest).count(),
                               static_cast<double>(sum.bytes)};
        tell([&](Recorder& recorder) { recorder.add_stage(calls); });
    }
}

void Monitor::tell(std::function<void(Recorder&)> const& news)
{
    std::erase_if(recorders_, [&](Recorder* recorder) {
        try {
            news(*recorder);
            return false;
        } catch (Error const& error) {
            warn(fmt::format("the record ends here, and the job goes on: {}", error.what()));
            run_.add_note(fmt::format("The record could not be written to its end: {}", error.what()));
            return true;
        }
    });
}

double Monitor::seconds_at(Clock::time_point time) const
{
    return Seconds(time - origin_).count();
}

std::string host_name()
{
    std::array<char, 256> name{};
    gethostname(name.data(), name.size() - 1);
    return name.data();
}

} // namespace wirespeed::node
