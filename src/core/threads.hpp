#pragma once

#include <functional>
#include <memory>

namespace wirespeed {

/// The threads that this process may keep busy: the least of its affinity mask, its cgroup's CPU quota and
/// OMP_NUM_THREADS, which batch systems set to the size of the slot.
int allowed_threads();

/// A bounded team of threads. Loops and pipelines may nest freely in it; they share the same threads.
class Threads {
  public:
    /// \param count  at most this many work at once, the caller included; 0 means `allowed_threads()`
    explicit Threads(int count = 0);
    Threads(Threads const&) = delete;
    Threads& operator=(Threads const&) = delete;
    ~Threads();

    int count() const;

    /// Calls `work(item, slot)` for each item in [0, `items`), and rethrows the first exception. Calls that run at
    /// the same time have different slots in [0, count()), so a slot can index scratch memory.
    void for_each(int items, std::function<void(int item, int slot)> const& work);

    /// Runs `work`, confining the oneTBB algorithms that it starts to this team.
    void run(std::function<void()> const& work);

  private:
    struct Team;
    std::unique_ptr<Team> team_;
};

} // namespace wirespeed
