#include "node/telemetry/process_tree.hpp"

#include "node/telemetry/readings.hpp"

#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>

namespace wirespeed::node {
namespace {

struct ProcessStatus {
    bool has_ended = false;
    pid_t parent = 0;
    double cpu_s = 0;
    double children_cpu_s = 0; ///< of those that it has waited for
    double memory_mib = 0;
};

std::optional<ProcessStatus> status_of(pid_t pid)
{
    std::string const text = kernel_text(fmt::format("/proc/{}/stat", pid));
    std::size_t const name_end = text.rfind(") "); // the name may hold anything
    if (name_end == std::string::npos) {
        return std::nullopt;
    }
    std::array<double, 25> fields{}; // numbered as in proc(5)
    std::istringstream words(text.substr(name_end + 3));
    for (std::size_t index = 4; index < fields.size(); ++index) {
        words >> fields[index];
    }
    static auto const ticks_per_s = static_cast<double>(sysconf(_SC_CLK_TCK));
    static auto const page_mib = static_cast<double>(sysconf(_SC_PAGESIZE)) / bytes_per_mib;
    return ProcessStatus{text[name_end + 2] == 'Z', static_cast<pid_t>(fields[4]),
                         (fields[14] + fields[15]) / ticks_per_s, (fields[16] + fields[17]) / ticks_per_s,
                         fields[24] * page_mib};
}

void add_counters(HostUse& sum, HostUse const& more, double factor = 1)
{
    sum.cpu_s += factor * more.cpu_s;
    if (more.read_mib && more.written_mib) {
        sum.read_mib = sum.read_mib.value_or(0) + factor * *more.read_mib;
        sum.written_mib = sum.written_mib.value_or(0) + factor * *more.written_mib;
    }
}

} // namespace

ProcessTree::ProcessTree(Kind kind) : kind_(kind), self_(getpid())
{
    if (kind == Kind::with_self) {
        update(self_, members_[self_]);
        add_counters(outside_, members_[self_].latest, -1);
    } else {
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    }
}

ProcessTree::~ProcessTree()
{
    if (kind_ == Kind::children) {
        prctl(PR_SET_CHILD_SUBREAPER, 0);
    }
}

void ProcessTree::add_child(pid_t pid)
{
    children_.insert(pid);
    members_[pid] = {self_, open_kernel_file(fmt::format("/proc/{}/io", pid))};
}

void ProcessTree::scan()
{
    std::set<pid_t> still_there; // a number that is free may come back as ours
    just_ended_.clear();
    for (std::string const& name : names_in("/proc")) {
        if (auto const pid = static_cast<pid_t>(leading_number(name).value_or(0)); pid > 0 && !includes(pid)) {
            still_there.insert(still_there.end(), pid);
        }
    }
    strangers_ = std::move(still_there);
}

bool ProcessTree::includes(pid_t pid)
{
    std::vector<pid_t> line; // from `pid` up to the first process that is known
    auto const is_member = [&](pid_t each) { return members_.contains(each) || just_ended_.contains(each); };
    while (pid > 0 && pid != self_ && !is_member(pid) && !strangers_.contains(pid)) {
        std::optional<ProcessStatus> const status = status_of(pid);
        if (!status) {
            return false;
        }
        line.push_back(std::exchange(pid, status->parent));
    }
    bool const is_ours = is_member(pid) || (pid == self_ && !line.empty());
    for (pid_t const each : line) {
        if (is_ours) {
            members_[each];
        } else {
            strangers_.insert(each);
        }
    }
    return is_ours;
}

bool ProcessTree::update(pid_t pid, Member& member)
{
    std::optional<ProcessStatus> const status = status_of(pid);
    if (!status) {
        return false;
    }
    member.parent = status->parent;
    member.latest.processes = status->has_ended ? 0 : 1;
    member.own_cpu_s = status->cpu_s;
    member.latest.cpu_s = status->cpu_s + std::max(status->children_cpu_s, member.lost_children_cpu_s);
    member.latest.memory_mib = status->memory_mib;
    std::string const io = member.io.get() >= 0 ? kernel_text(member.io) : kernel_text(fmt::format("/proc/{}/io", pid));
    if (std::optional<double> const read = leading_number(field_of(io, "rchar"))) {
        member.latest.read_mib = *read / bytes_per_mib;
        member.latest.written_mib = leading_number(field_of(io, "wchar")).value_or(0) / bytes_per_mib;
    }
    bool const is_adopted = kind_ == Kind::children && member.parent == self_ && !children_.contains(pid);
    bool const is_reaped = is_adopted && status->has_ended && waitpid(pid, nullptr, WNOHANG) == pid;
    return !is_reaped;
}

void ProcessTree::bury(pid_t pid)
{
    Member const member = std::move(members_.extract(pid).mapped());
    if (kind_ == Kind::children && member.parent == self_) {
        add_counters(outside_, member.latest);
    } else if (auto const found = members_.find(member.parent); found != members_.end()) {
        Member& parent = found->second;
        parent.lost_children_cpu_s += member.latest.cpu_s;
        parent.latest.cpu_s = std::max(parent.latest.cpu_s, parent.own_cpu_s + parent.lost_children_cpu_s);
    }
    just_ended_.insert(pid);
}

// Parents are read first, as a rule, so a child that is reaped meanwhile is not counted twice.
HostUse ProcessTree::sample()
{
    std::vector<pid_t> gone;
    for (auto& [pid, member] : members_) {
        if (!update(pid, member)) {
            gone.push_back(pid);
        }
    }
    std::for_each(gone.rbegin(), gone.rend(), [&](pid_t pid) { bury(pid); }); // children before their parents

    HostUse now;
    for (auto const& [pid, member] : members_) {
        add_counters(now, member.latest);
        now.processes += member.latest.processes;
        now.memory_mib += member.latest.memory_mib;
    }
    add_counters(now, outside_);
    total_ = {now.processes, std::max(now.cpu_s, total_.cpu_s), now.memory_mib, std::max(now.read_mib, total_.read_mib),
              std::max(now.written_mib, total_.written_mib)};
    return total_;
}

std::vector<pid_t> ProcessTree::pids() const
{
    std::vector<pid_t> pids;
    std::ranges::transform(members_, std::back_inserter(pids), [](auto const& member) { return member.first; });
    return pids;
}

} // namespace wirespeed::node
