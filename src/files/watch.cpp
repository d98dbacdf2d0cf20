#include "files/watch.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "io/archive.hpp"

#include <algorithm>
#include <deque>
#include <thread>

namespace wirespeed {
namespace {

/// The folder is listed, since a network file system tells nobody of other nodes' files.
constexpr std::chrono::milliseconds listing_interval{500};

struct Arrival {
    std::filesystem::file_time_type written;
    std::filesystem::path path;
    std::uintmax_t bytes;

    bool operator==(Arrival const&) const = default;
};

bool is_data_file(std::filesystem::path const& path)
{
    std::string const name = path.filename();
    return !name.starts_with('.') &&
           (name.ends_with(".hdf5") || name.ends_with(".h5") || !container_ending(name).empty());
}

class Follower {
  public:
    Follower(Processor& processor, FileJob job, Watch const& watch)
        : processor_(processor), job_(std::move(job)), watch_(watch)
    {
        job_.output /= "";
        job_.resume = true;
    }

    FileJobResult run()
    {
        for (Clock::time_point busy = Clock::now(); !job_.stop.stop_requested();) {
            Clock::time_point const listed = Clock::now();
            std::deque<Arrival> waiting = list();
            if (waiting.empty()) {
                if (watch_.until_idle_s && listed - busy >= std::chrono::duration<double>(*watch_.until_idle_s)) {
                    break;
                }
                std::this_thread::sleep_for(listing_interval);
                continue;
            }
            do {
                take(waiting.front(), waiting.size() - 1);
                waiting.pop_front();
                busy = Clock::now();
            } while (!waiting.empty() && busy - listed < listing_interval);
        }
        return total();
    }

  private:
    struct Taken {
        Arrival arrival;
        FileJobResult result;
    };

    std::deque<Arrival> list() const
    {
        std::error_code error;
        std::filesystem::directory_iterator const entries(watch_.folder, error);
        if (error) {
            fail("{}: the folder cannot be read: {}", watch_.folder.string(), error.message());
        }
        std::deque<Arrival> found;
        for (std::filesystem::directory_entry const& entry : entries) {
            if (is_data_file(entry.path())) {
                Arrival const arrival{entry.last_write_time(error), entry.path(), entry.file_size(error)};
                auto const known = taken_.find(arrival.path);
                if (!error && (known == taken_.end() || known->second.arrival != arrival)) { // or it has just gone
                    found.push_back(arrival);
                }
            }
        }
        std::ranges::sort(found, {}, [](Arrival const& each) { return std::tie(each.written, each.path); });
        return found;
    }

    void take(Arrival const& arrival, std::size_t waiting)
    {
        FileJobResult& result = (taken_[arrival.path] = {arrival}).result;
        job_.inputs = {arrival.path};
        try {
            result = process_files(processor_, job_);
        } catch (SetupError const&) {
            throw;
        } catch (InputError const& error) {
            result.skipped.emplace_back(error.what());
            warn(fmt::format("skipped {}", error.what()));
        }
        if (watch_.on_file && result.frames > result.resumed_frames) {
            std::chrono::duration<double> const behind = std::chrono::file_clock::now() - arrival.written;
            watch_.on_file({arrival.path, result.frames, std::max(behind.count(), 0.0), waiting});
        }
    }

    FileJobResult total() const
    {
        FileJobResult sum;
        for (auto const& [path, taken] : taken_) {
            sum.frames += taken.result.frames;
            sum.resumed_frames += taken.result.resumed_frames;
            sum.rois += taken.result.rois;
            std::ranges::copy(taken.result.outputs, std::back_inserter(sum.outputs));
            std::ranges::copy(taken.result.skipped, std::back_inserter(sum.skipped));
            std::ranges::copy(taken.result.warnings, std::back_inserter(sum.warnings));
        }
        return sum;
    }

    Processor& processor_;
    FileJob job_;
    Watch const& watch_;
    std::map<std::filesystem::path, Taken> taken_;
};

} // namespace

void check_watch(FileJob const& job, Watch const& watch)
{
    std::error_code error;
    if (!std::filesystem::is_directory(watch.folder, error)) {
        refuse("{}: it is not a folder", watch.folder.string());
    }
    if (std::filesystem::equivalent(watch.folder, job.output, error)) {
        refuse("{}: the results would be taken for inputs; write them to another folder", job.output.string());
    }
    if (!container_ending(job.output.filename().string()).empty() ||
        std::filesystem::is_regular_file(job.output, error)) {
        refuse("{}: with --watch, the output must be a folder", job.output.string());
    }
}

FileJobResult watch_folder(Processor& processor, FileJob job, Watch const& watch)
{
    check_watch(job, watch);
    return Follower(processor, std::move(job), watch).run();
}

} // namespace wirespeed
