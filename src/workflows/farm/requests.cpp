#include "workflows/farm/requests.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/log.hpp"
#include "node/record/fit.hpp"
#include "node/record/record_file.hpp"

#include <cmath>

namespace wirespeed {
namespace {

constexpr double headroom = 1.25; // frames differ, and a sampled peak is a lower bound

/// What one workflow takes.
struct Appetite {
    double cores = 1;
    double memory_mib = 0;
    std::optional<double> gpu_memory_mib;
    double written_per_read = 4; ///< a deflated ADC frame, written as floats in a plain tar
    std::optional<double> seconds_per_mib;
    std::optional<double> seconds;
    double read_mib = 4096; ///< a raw file of ProtoDUNE-HD
};

Appetite measured(std::filesystem::path const& path)
{
    node::Run const run = node::read_record(path);
    if (!run.ending || !run.ending->status || run.ending->status->code != 0) {
        refuse("{}: it is not the record of a job that ran to its end", path.string());
    }
    if (!run.host || run.host_memory_mib.empty()) {
        refuse("{}: its job ended before its memory was sampled", path.string());
    }
    Appetite appetite{run.host->cpu_s / run.elapsed_s, run.host_memory_mib.peak().value()};
    for (node::GpuHistory const& gpu : run.gpus) {
        appetite.gpu_memory_mib = std::max(appetite.gpu_memory_mib, gpu.job_memory().value);
    }
    appetite.seconds = run.elapsed_s;
    if (run.host->read_mib > 0) {
        appetite.read_mib = *run.host->read_mib;
        appetite.written_per_read = run.host->written_mib.value_or(0) / *run.host->read_mib;
        appetite.seconds_per_mib = run.elapsed_s / *run.host->read_mib;
    }
    return appetite;
}

int rounded_up(double amount, int step = 1)
{
    return static_cast<int>(std::clamp(std::ceil(amount / step) * step, 1.0, 1e9));
}

} // namespace

node::Requests requests_for(SubmitJob const& job, JobLoad const& load, std::optional<double> kit_mib)
{
    bool const on_gpu = job.options.device != "cpu";
    if (job.record.empty()) {
        warn("the requests are guesses; run one file under wirespeed monitor, and give that record as --record");
    }
    Appetite const each = job.record.empty() ? Appetite{on_gpu ? 4.0 : 1.0, 2048} : measured(job.record);
    if (on_gpu && !job.record.empty() && !each.gpu_memory_mib) {
        warn(fmt::format("{}: it saw no GPU at work, so the requests may not suit a job on one", job.record.string()));
    }
    double const input_mib = load.mib + load.unsized_files * each.read_mib;
    node::Requests requests{.gpus = job.gpus.value_or(on_gpu ? 1 : 0)};
    int const per_workflow = job.options.threads > 0 ? job.options.threads : rounded_up(each.cores - 0.1);
    requests.cpus =
        job.cpus.value_or(std::max(job.cores_per_gpu.value_or(job.workflows * per_workflow), job.workflows));

    // Each thread holds a frame or so, so more threads than were measured take more memory.
    double const more_threads = std::max(double(requests.cpus) / job.workflows - std::ceil(each.cores), 0.0);
    double const memory_mib =
        job.workflows * (headroom * each.memory_mib + 100 * more_threads) + 64; // with the monitor
    requests.memory_mib = job.memory_bytes ? rounded_up(static_cast<double>(*job.memory_bytes) / node::bytes_per_mib)
                                           : rounded_up(memory_mib, 64);
    // Batch systems learn the memory of NVIDIA's cards only.
    if (on_gpu && !job.options.device.starts_with("opencl") && requests.gpus > 0) {
        requests.gpu_memory_mib = rounded_up(node::room_needed_mib(job.workflows, each.gpu_memory_mib.value_or(2048)));
    }
    // The kit lies there packed and unpacked, and the results count twice while a compressed one is resumed.
    double const shipped_mib = kit_mib ? 4 * *kit_mib + input_mib * (1 + 2 * each.written_per_read) : 0;
    // Each workflow fetches one input while it works on another.
    double const fetched_mib = load.has_urls ? input_mib * std::min(2.0 * job.workflows / load.files, 1.0) : 0;
    requests.disk_mib = rounded_up(100 + std::max(shipped_mib, fetched_mib), 64);

    requests.minutes = job.minutes;
    double seconds = each.seconds_per_mib.value_or(0) * input_mib;
    if (!job.command.empty()) { // what another program reads may be mostly its own libraries
        seconds = std::max(seconds, each.seconds.value_or(0) * divide_up(load.files, job.workflows));
    }
    if (!job.minutes && seconds > 0) { // generous, since the node may be slower and the files far away
        requests.minutes = rounded_up(10 + 3 * std::max(each.cores / requests.cpus, 1.0) * seconds / 60);
    }
    return requests;
}

} // namespace wirespeed
