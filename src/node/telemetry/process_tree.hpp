#pragma once

#include "node/telemetry/kernel_files.hpp"

#include <sys/types.h>

#include <map>
#include <set>

namespace wirespeed::node {

/// What a job's processes use together. Counters run from the start of the job, and include processes that have ended.
struct HostUse {
    int processes = 0;
    double cpu_s = 0;
    double memory_mib = 0; ///< resident; a page that several share counts for each
    /// Through any read or write call, so with network file systems, caches and pipes. Absent if /proc hides them.
    std::optional<double> read_mib;
    std::optional<double> written_mib;
};

/// Follows the descendants of this process through /proc.
class ProcessTree {
  public:
    enum class Kind {
        /// Children that are named to `add_child`, and theirs. This process adopts and reaps those that they orphan.
        children,
        with_self, ///< this process too
    };

    explicit ProcessTree(Kind kind);
    ProcessTree(ProcessTree const&) = delete;
    ProcessTree& operator=(ProcessTree const&) = delete;
    ~ProcessTree();

    /// One that the caller will reap, after the last `sample`.
    void add_child(pid_t pid);

    /// Looks for new processes. It costs several times as much as `sample`.
    void scan();

    HostUse sample();

    /// Whether it is or was one of them, even if `scan` has not come upon it yet.
    bool includes(pid_t pid);

    std::vector<pid_t> pids() const;

  private:
    struct Member {
        pid_t parent = 0;
        Descriptor io;  ///< of our own children only: once one has ended, its file can no longer be opened
        HostUse latest; ///< with the children that it has reaped
        double own_cpu_s = 0;

        /// What its ended children were last seen with. The kernel forgets it if their parent does not wait for them.
        double lost_children_cpu_s = 0;
    };

    /// False if it is gone.
    bool update(pid_t pid, Member& member);
    void bury(pid_t pid);

    Kind kind_;
    pid_t self_;
    std::map<pid_t, Member> members_;
    std::set<pid_t> children_;
    std::set<pid_t> strangers_;
    std::set<pid_t> just_ended_; ///< since the last scan, so a driver may still list them
    HostUse outside_;            ///< of members that no member has reaped, less what this process had used before
    HostUse total_;
};

} // namespace wirespeed::node
