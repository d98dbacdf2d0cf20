#include "node/monitor/exporter.hpp"

#include "core/check.hpp"
#include "core/text.hpp"

#include <prometheus/collectable.h>
#include <prometheus/exposer.h>
#include <prometheus/metric_family.h>

#include <algorithm>
#include <regex>

namespace wirespeed::node {
namespace {

using prometheus::MetricType;
using Labels = std::vector<prometheus::ClientMetric::Label>;

struct Metric {
    Quantity quantity;
    char const* name;
    char const* help;
    double scale = 1;
    MetricType type = MetricType::Gauge;
};

constexpr auto gpu_metrics = std::to_array<Metric>({
    {Quantity::utilization, "DCGM_FI_DEV_GPU_UTIL", "Time with a kernel running, in percent."},
    {Quantity::memory_traffic, "DCGM_FI_DEV_MEM_COPY_UTIL", "Time with memory traffic, in percent."},
    {Quantity::memory_used, "DCGM_FI_DEV_FB_USED", "Framebuffer that processes hold, in MiB."},
    {Quantity::memory_free, "DCGM_FI_DEV_FB_FREE", "Framebuffer that is free, in MiB."},
    {Quantity::memory_reserved, "DCGM_FI_DEV_FB_RESERVED", "Framebuffer that the driver reserves, in MiB."},
    {Quantity::power, "DCGM_FI_DEV_POWER_USAGE", "The board's power, in W."},
    {Quantity::power_limit, "DCGM_FI_DEV_ENFORCED_POWER_LIMIT", "The board's power limit, in W."},
    // Untyped, since a counter's name would have to end in "_total".
    {Quantity::energy, "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION", "The board's energy since the driver was loaded, in mJ.",
     1e3, MetricType::Untyped},
    {Quantity::temperature, "DCGM_FI_DEV_GPU_TEMP", "In degrees Celsius."},
    {Quantity::core_clock, "DCGM_FI_DEV_SM_CLOCK", "In MHz."},
    {Quantity::memory_clock, "DCGM_FI_DEV_MEM_CLOCK", "In MHz."},
    {Quantity::throttle_reasons, "DCGM_FI_DEV_CLOCKS_EVENT_REASONS", "NVML's mask of reasons for lower clocks."},
    {Quantity::pcie_sent, "DCGM_FI_PROF_PCIE_TX_BYTES", "From the card, in bytes per second.", bytes_per_mib},
    {Quantity::pcie_received, "DCGM_FI_PROF_PCIE_RX_BYTES", "To the card, in bytes per second.", bytes_per_mib},
    {Quantity::memory_ours, "wirespeed_gpu_job_memory_bytes", "Framebuffer that the job holds.", bytes_per_mib},
    {Quantity::memory_others, "wirespeed_gpu_others_memory_bytes", "Framebuffer that others hold.", bytes_per_mib},
    {Quantity::other_processes, "wirespeed_gpu_other_processes", "Processes on the GPU that are not the job's."},
});

class Families {
  public:
    explicit Families(Snapshot const& now) : common_{{"hostname", now.job.host}}
    {
        if (!now.job.name.empty()) {
            common_.push_back({"hpc_job", now.job.name});
        }
        std::ranges::for_each(now.gpus, [&](Snapshot::Card const& gpu) { add_gpu(gpu); });
        add("wirespeed_gpus", "GPUs that are watched.", MetricType::Gauge, static_cast<double>(now.gpus.size()));
        if (now.host) {
            add_job(*now.host, now);
        }
    }

    std::vector<prometheus::MetricFamily> take() { return std::move(families_); }

  private:
    void add_gpu(Snapshot::Card const& gpu)
    {
        GpuInfo const& info = gpu.info;
        Labels const labels = {{"gpu", std::to_string(info.index)},
                               {"UUID", info.uuid},
                               {"pci_bus_id", info.pci_address},
                               {"model_name", info.name}};
        auto const with = [&](Labels more) {
            more.insert(more.begin(), labels.begin(), labels.end());
            return more;
        };
        for (Metric const& metric : gpu_metrics) {
            if (Reading const& reading = gpu.readings[metric.quantity]; reading.value) {
                add(metric.name, metric.help, metric.type, *reading.value * metric.scale, labels);
            } else {
                add("wirespeed_gpu_missing", "Stands in for a metric that has no value, with the reason.",
                    MetricType::Gauge, 1, with({{"metric", metric.name}, {"reason", reading.remark}}));
            }
        }
        if (std::optional<double> const reasons = gpu.readings[Quantity::throttle_reasons].value) {
            for (Throttle const& throttle : throttles) {
                add("wirespeed_gpu_throttled", "1 while the card lowers its clocks for this reason.", MetricType::Gauge,
                    throttle.is_among(*reasons) ? 1 : 0, with({{"reason", std::string(throttle.name)}}));
            }
        }
    }

    void add_job(HostUse const& use, Snapshot const& now)
    {
        add("wirespeed_job_cpu_seconds_total", "CPU time of the job's processes.", MetricType::Counter, use.cpu_s);
        add("wirespeed_job_memory_bytes", "Their resident memory.", MetricType::Gauge, use.memory_mib * bytes_per_mib);
        if (use.read_mib && use.written_mib) {
            add("wirespeed_job_read_bytes_total", "What they have read.", MetricType::Counter,
                *use.read_mib * bytes_per_mib);
            add("wirespeed_job_written_bytes_total", "What they have written.", MetricType::Counter,
                *use.written_mib * bytes_per_mib);
        }
        if (!now.stage_s.empty()) {
            add("wirespeed_frames_total", "Frames processed.", MetricType::Counter, now.frames);
        }
        for (auto const& [stage, seconds] : now.stage_s) {
            add("wirespeed_stage_seconds_total", "Time in each stage.", MetricType::Counter, seconds,
                {{"stage", stage.first}, {"side", stage.second ? "gpu" : "host"}});
        }
    }

    void add(char const* name, char const* help, MetricType type, double value, Labels labels = {})
    {
        auto family = std::ranges::find(families_, name, &prometheus::MetricFamily::name);
        if (family == families_.end()) {
            family = families_.insert(family, {name, help, type});
        }
        labels.insert(labels.end(), common_.begin(), common_.end());
        for (auto& label : labels) {
            label.value = printable(label.value); // Prometheus drops a whole scrape that is not UTF-8
        }
        family->metric.push_back(
            {.label = std::move(labels), .counter = {value}, .gauge = {value}, .untyped = {value}});
    }

    Labels common_;
    std::vector<prometheus::MetricFamily> families_;
};

class Collector final : public prometheus::Collectable {
  public:
    explicit Collector(Latest const& latest) : latest_(latest) {}
    std::vector<prometheus::MetricFamily> Collect() const override { return Families(latest_.get()).take(); }

  private:
    Latest const& latest_;
};

} // namespace

struct Exporter::Server {
    Server(std::string const& address, Latest const& latest)
        : collector(std::make_shared<Collector>(latest)), exposer(address)
    {
        exposer.RegisterCollectable(collector);
    }

    std::shared_ptr<Collector> collector;
    prometheus::Exposer exposer;
};

Exporter::Exporter(std::string const& address, Latest const& latest)
{
    std::smatch parts;
    if (address.size() > 60 ||
        !std::regex_match(
            address, parts,
            std::regex(R"((?:(?:localhost|(\d{1,3}(?:\.\d{1,3}){3}|\[[0-9a-fA-F:.]+\]))?:)?(\d{1,5}))")) ||
        std::stoi(parts[2]) > 65535) {
        refuse("--listen takes a port, or an address and a port such as 0.0.0.0:9400, not \"{}\"", address);
    }
    std::string const host = parts[1].matched ? parts[1].str() : "127.0.0.1";
    try {
        server_ = std::make_unique<Server>(host + ":" + parts[2].str(), latest);
    } catch (std::runtime_error const&) {
        fail("cannot listen on {}:{}: the port is taken or reserved, or the address is not this node's", host,
             parts[2].str());
    }

    url_ = fmt::format("http://{}:{}/metrics", host, server_->exposer.GetListeningPorts().at(0));
}

Exporter::~Exporter() = default;

} // namespace wirespeed::node
