#include "core/threads.hpp"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#ifdef WIRESPEED_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>

namespace wirespeed {
namespace {

/// ThreadSanitizer cannot see inside oneTBB. So this file is compiled without it, and tells it the order that oneTBB
/// promises: a task begins after the call that made it, and ends before that call returns.
class Fork {
  public:
    Fork() { release(&begun_); }
    Fork(Fork const&) = delete;
    Fork& operator=(Fork const&) = delete;
    ~Fork() { acquire(&ended_); }

    void run(auto const& task)
    {
        acquire(&begun_);
        std::unique_ptr<void, void (*)(void*)> const at_end(&ended_, release);
        task();
    }

  private:
#ifdef WIRESPEED_THREAD_SANITIZER
    static void acquire(void* mark) { __tsan_acquire(mark); }
    static void release(void* mark) { __tsan_release(mark); }
#else
    static void acquire(void* /*mark*/) {}
    static void release(void* /*mark*/) {}
#endif

    char begun_ = 0;
    char ended_ = 0;
};

/// The tightest quota, in cores, of this process's cgroup and its ancestors, if it is below `cores`.
int limited_by_cgroup(int cores)
{
    auto const limit = [&](std::istream& quota_file, std::istream& period_file) {
        double quota = 0; // "max" or -1 where there is none
        double period = 0;
        if (quota_file >> quota && period_file >> period && quota > 0 && period > 0) {
            cores = std::min(cores, static_cast<int>(std::ceil(quota / period)));
        }
    };
    std::ifstream memberships("/proc/self/cgroup");
    for (std::string line; std::getline(memberships, line);) { // "id:controllers:/path"
        bool const unified = line.starts_with("0::");
        if (!unified && line.find(":cpu,") == std::string::npos && line.find(":cpu:") == std::string::npos) {
            continue;
        }
        std::filesystem::path folder = unified ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu";
        for (auto const& part : std::filesystem::path(line.substr(line.find(':', line.find(':') + 1) + 1))) {
            folder /= part.relative_path();
            std::ifstream both(folder / "cpu.max");
            std::ifstream quota(folder / "cpu.cfs_quota_us");
            std::ifstream period(folder / "cpu.cfs_period_us");
            limit(both, both);
            limit(quota, period);
        }
    }
    return cores;
}

} // namespace

int allowed_threads()
{
    int const cores = limited_by_cgroup(tbb::info::default_concurrency());
    char const* const variable = std::getenv("OMP_NUM_THREADS");
    long const asked = variable != nullptr ? std::strtol(variable, nullptr, 10) : 0;
    return asked > 0 && asked < cores ? static_cast<int>(asked) : cores;
}

struct Threads::Team : tbb::task_arena {
    using task_arena::task_arena;
};

Threads::Threads(int count)
    : team_(std::make_unique<Team>(count > 0 ? std::min(count, tbb::info::default_concurrency()) : allowed_threads()))
{
}

Threads::~Threads() = default;

int Threads::count() const
{
    return team_->max_concurrency();
}

void Threads::for_each(int items, std::function<void(int item, int slot)> const& work)
{
    if (count() == 1) { // an arena of one may lend a waiting caller's work to a second slot
        for (int item = 0; item < items; ++item) {
            work(item, 0);
        }
        return;
    }
    run([&] {
        // Isolated, or a thread that waits here could pick up another frame while it holds this one's workspace.
        tbb::this_task_arena::isolate([&] {
            // A context of its own, or a failure elsewhere in a pipeline would end this loop early and in silence.
            tbb::task_group_context context(tbb::task_group_context::isolated);
            Fork fork;
            tbb::parallel_for(
                0, items,
                [&](int item) { fork.run([&] { work(item, tbb::this_task_arena::current_thread_index()); }); },
                context);
        });
    });
}

void Threads::run(std::function<void()> const& work)
{
    Fork fork;
    team_->execute([&] { fork.run(work); });
}

} // namespace wirespeed
