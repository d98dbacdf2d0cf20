#include "node/sweeps/limit_guard.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "node/monitor/monitor.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <sys/file.h>
#include <unistd.h>

#include <cmath>

namespace wirespeed::node {
namespace {

namespace fs = std::filesystem;

/// It has the node's name in it, since nodes share home folders.
fs::path notes_folder()
{
    for (auto const& [variable, below] :
         {std::pair("XDG_STATE_HOME", "wirespeed"), {"HOME", ".local/state/wirespeed"}}) {
        if (char const* const folder = std::getenv(variable); folder != nullptr && *folder == '/') {
            return fs::path(folder) / below / "power-limits" / host_name();
        }
    }
    refuse("there is nowhere to note the power limit: set HOME or XDG_STATE_HOME");
}

void put_back(Gpu& gpu, double watts, fs::path const& note)
{
    gpu.set_power_limit(watts);
    if (double const now = gpu.power_limits().current; std::abs(now - watts) > 0.5) {
        fail("the power limit of {} reads {} W after it was set to {} W", gpu.info().uuid, now, watts);
    }
    fs::remove(note);
}

} // namespace

LimitGuard::LimitGuard(Gpu& gpu) : gpu_(gpu), note_(notes_folder() / gpu.info().uuid)
{
    fs::create_directories(note_.parent_path());
    lock_ = Descriptor(open(note_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    if (lock_.get() < 0 && errno == EEXIST) {
        refuse("another sweep is changing the limit of {}, or was killed: if so, run wirespeed power --restore",
               gpu.info().uuid);
    }
    try {
        flock(lock_.get(), LOCK_EX);
        found_w_ = gpu.power_limits().current;
        std::string const text = fmt::format("{}\n", found_w_);
        if (write(lock_.get(), text.data(), text.size()) != std::ssize(text) || fsync(lock_.get()) != 0) {
            fail("{}: writing failed: {}", note_.string(), std::generic_category().message(errno));
        }
        gpu.set_power_limit(found_w_); // changes nothing, and shows whether we may
    } catch (Error const& error) {
        unlink(note_.c_str());
        fail("{}; a sweep needs root, and nothing has been run or changed", error.what());
    }
}

LimitGuard::~LimitGuard()
{
    restore();
}

double LimitGuard::set(double watts)
{
    std::scoped_lock const lock(mutex_);
    if (is_restored_) {
        fail("the sweep was stopped");
    }
    gpu_.set_power_limit(watts);
    return gpu_.power_limits().current;
}

bool LimitGuard::restore() noexcept
{
    std::scoped_lock const lock(mutex_);
    if (!is_restored_) {
        try {
            put_back(gpu_, found_w_, note_);
            is_restored_ = true;
        } catch (std::exception const& error) {
            is_restored_ = false;
            warn(fmt::format("the limit of {} W was NOT restored ({}); try wirespeed power --restore", found_w_,
                             error.what()));
        }
    }
    return *is_restored_;
}

std::vector<std::pair<std::string, double>> restore_power_limits()
{
    std::vector<std::pair<std::string, double>> restored;
    std::vector<std::string> left;
    FoundGpus const found = find_gpus();
    for (std::string const& uuid : names_in(notes_folder())) {
        fs::path const path = notes_folder() / uuid;
        Descriptor const note = open_kernel_file(path);
        auto const gpu = std::ranges::find(found.gpus, uuid, [](auto const& each) { return each->info().uuid; });
        if (flock(note.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
            left.push_back(uuid + " is still being swept");
        } else if (std::optional<double> const watts = leading_number(kernel_text(note)); !watts) {
            fs::remove(path); // its sweep died before it had changed anything
        } else if (gpu == found.gpus.end()) {
            left.push_back(fmt::format("{}, which had {} W, is not among this job's GPUs", uuid, *watts));
        } else {
            put_back(**gpu, *watts, path);
            restored.emplace_back(uuid, *watts);
        }
    }
    if (!left.empty()) {
        fail("{}", fmt::join(left, "; "));
    }
    return restored;
}

} // namespace wirespeed::node
