#include "node/telemetry/gpu_watch.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace wirespeed::node {

using namespace std::chrono_literals;

struct GpuWatch::Shared {
    struct Card {
        std::optional<Depth> request; ///< until it has been answered
        Clock::time_point asked;
    };

    std::mutex mutex;
    std::condition_variable requested;
    std::condition_variable answered;
    std::optional<FoundGpus> found;
    std::vector<Card> cards;
    std::vector<pid_t> job;
    std::vector<Answer> answers;
    int serving = 0; ///< threads
    bool is_over = false;

    static void start(std::shared_ptr<Shared> const& self, FoundGpus gpus)
    {
        std::scoped_lock const lock(self->mutex);
        self->cards.resize(gpus.gpus.size());
        self->found = std::move(gpus);
        for (; self->serving < std::ssize(self->cards); ++self->serving) {
            std::thread([self, index = self->serving] { self->serve(index); }).detach();
        }
        self->answered.notify_all();
    }

    void serve(int index)
    {
        std::unique_lock lock(mutex);
        Card& card = cards[index];
        while (requested.wait(lock, [&] { return card.request || is_over; }), !is_over) {
            std::vector<pid_t> const pids = job;
            Depth const depth = card.request.value();
            lock.unlock();
            Answer answer{index, Clock::now(), found.value().gpus[index]->read(depth, pids)};
            lock.lock();
            if (Clock::now() - answer.time > 1s) { // after the rows of its gap
                answer.time = Clock::now();
            }
            answers.push_back(std::move(answer));
            card.request.reset();
            answered.notify_all();
        }
        --serving;
        answered.notify_all();
    }
};

GpuWatch::GpuWatch(std::function<FoundGpus()> search) : shared_(std::make_shared<Shared>())
{
    std::thread([shared = shared_, search = std::move(search)] { Shared::start(shared, search()); }).detach();
}

GpuWatch::~GpuWatch()
{
    std::unique_lock lock(shared_->mutex);
    shared_->is_over = true;
    shared_->requested.notify_all();
    shared_->answered.wait_for(lock, 50ms, [&] { return shared_->serving == 0; });
}

FoundGpus const* GpuWatch::found(Clock::time_point deadline) const
{
    std::unique_lock lock(shared_->mutex);
    return shared_->answered.wait_until(lock, deadline, [&] { return shared_->found.has_value(); }) ? &*shared_->found
                                                                                                    : nullptr;
}

std::vector<GpuWatch::Answer> GpuWatch::read(Depth depth, std::vector<pid_t> job, Clock::time_point deadline)
{
    std::unique_lock lock(shared_->mutex);
    Clock::time_point const now = Clock::now();
    shared_->job = std::move(job);
    for (int index = 0; Shared::Card & card : shared_->cards) {
        if (!card.request) {
            card = {depth, now};
        } else if (now - card.asked > 1s) {
            constexpr char const* reason = "the driver does not answer";
            shared_->answers.push_back({index, now, {all_missing(reason), std::nullopt, reason}, true});
        }
        ++index;
    }
    shared_->requested.notify_all();
    shared_->answered.wait_until(lock, deadline, [&] {
        return std::ranges::none_of(shared_->cards,
                                    [&](Shared::Card const& card) { return card.request && card.asked == now; });
    });
    return std::exchange(shared_->answers, {});
}

} // namespace wirespeed::node
