#include "workflows/sizing/file_trial.hpp"

#include "core/check.hpp"
#include "files/provenance.hpp"
#include "io/archive.hpp"
#include "runtime/device.hpp"

#include <numeric>
#include <random>

namespace wirespeed {
namespace {

/// By least squares, since frames that are decoded side by side come out in bursts.
double slope_of(std::span<double const> times_s)
{
    auto const count = static_cast<double>(times_s.size());
    double const mean = std::accumulate(times_s.begin(), times_s.end(), 0.0) / count;
    double cross = 0;
    for (std::size_t index = 0; index < times_s.size(); ++index) {
        cross += (static_cast<double>(index) - (count - 1) / 2) * (times_s[index] - mean);
    }
    return count * (count * count - 1) / 12 / cross;
}

} // namespace

double file_rate(Processor& processor, FileJob job, double seconds)
{
    std::vector<std::filesystem::path> const given = job.inputs;
    job.inputs.resize(2000); // more than a trial gets through, and yet quick to plan
    for (std::size_t index = 0; index < job.inputs.size(); ++index) {
        job.inputs[index] = given[index % given.size()];
    }
    std::string const ending = container_ending(given.front());
    job.output /= fmt::format("wirespeed-tune-{:08x}{}", std::random_device()(), ending.empty() ? ".npz" : ending);
    job.renumber = true;
    job.keeps_partial = false;

    std::stop_source enough;
    std::stop_token const outer = std::exchange(job.stop, enough.get_token());
    std::stop_callback const on_stop(outer, [&] { enough.request_stop(); });
    std::size_t const filling = processor.device().is_cpu() ? 1 : processor.threads().count() + 1;
    std::vector<double> times_s;
    Clock::time_point const start = Clock::now();
    job.on_progress = [&](Progress const& /*progress*/) {
        times_s.push_back(std::chrono::duration<double>(Clock::now() - start).count());
        if (times_s.size() >= 3 * filling + 1 && times_s.back() - times_s[filling] >= seconds) {
            enough.request_stop();
        }
    };
    try {
        process_files(processor, job);
        std::filesystem::remove(job.output);
        std::filesystem::remove(provenance_path(job.output));
    } catch (Error const&) {
        if (!enough.stop_requested() || outer.stop_requested()) {
            throw;
        }
    }
    if (times_s.size() < filling + 2) {
        refuse("the inputs have too few frames to time");
    }
    return slope_of(std::span(times_s).subspan(filling));
}

} // namespace wirespeed
