#include "report/inputs/activity.hpp"

namespace wirespeed::report {
namespace {

/// In order, and with none overlapping.
std::vector<Span> joined(std::vector<Span> spans)
{
    std::ranges::sort(spans, {}, &Span::start);
    std::vector<Span> apart;
    for (Span const& span : spans) {
        if (apart.empty() || span.start > apart.back().end) {
            apart.push_back(span);
        }
        apart.back().end = std::max(apart.back().end, span.end);
    }
    return apart;
}

} // namespace

double covered_s(std::vector<Span> spans)
{
    double sum = 0;
    for (Span const& span : joined(std::move(spans))) {
        sum += span.end - span.start;
    }
    return sum;
}

node::StageCalls call_of(std::string name, bool on_device, Span span, double bytes)
{
    return {std::move(name),       on_device, span.start, span.end, 1, 1, span.end - span.start,
            span.end - span.start, bytes};
}

void Activity::add_to(node::Run& run) &&
{
    constexpr int samples = 500;
    node::GpuHistory& gpu = run.gpus.emplace_back(info, node::Sampling{run.elapsed_s});
    std::vector<Span> const busy = joined(std::move(kernels));
    auto span = busy.begin();
    auto change = memory_mib.begin();
    std::optional<double> held_mib;
    double const step_s = std::max(run.elapsed_s, 1e-9) / samples;
    for (int index = 0; index < samples; ++index) {
        double const start = index * step_s;
        double const end = start + step_s;
        double busy_s = 0;
        for (auto each = span; each != busy.end() && each->start < end; ++each) {
            busy_s += std::max(std::min(each->end, end) - std::max(each->start, start), 0.0);
            span = each;
        }
        node::Readings readings = node::all_missing("a trace does not have it");
        readings[node::Quantity::utilization] = why_untimed.empty()
                                                    ? node::Reading{std::min(100 * busy_s / step_s, 100.0)}
                                                    : node::Reading::missing(why_untimed);
        std::optional<double>& peak_mib = readings[node::Quantity::memory_used].value = held_mib;
        for (; change != memory_mib.end() && (change->time_s < end || index + 1 == samples); ++change) {
            held_mib = change->value;
            peak_mib = std::max(peak_mib, held_mib);
        }
        gpu.add(end, readings);
    }
}

} // namespace wirespeed::report
