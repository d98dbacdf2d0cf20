#include "workflows/validate.hpp"

#include "core/installation.hpp"
#include "files/outputs.hpp"
#include "io/file.hpp"
#include "runtime/device.hpp"
#include "workflows/validation/page.hpp"

#include <fmt/format.h>

namespace wirespeed {
namespace {

using namespace validation;

Figures measure(Rig& rig, ValidationJob const& job)
{
    int studies = 0;
    auto const counted = [&](auto const& result) {
        if (job.on_progress) {
            job.on_progress(++studies, 6 + plane_count * static_cast<int>(scanned_angles.size() + 2));
        }
        return result;
    };
    auto const noise = counted(rig.score(sim::EventKind::noise, job.trials));
    auto const mixed = counted(rig.score(sim::EventKind::mixed, 2 * job.trials));
    auto const faint = counted(study_points(rig, faint_electrons, rig.greatest_depth(), 6 * job.trials));
    auto const bright = counted(study_points(rig, bright_electrons, 0.1 * rig.greatest_depth(), 2 * job.trials));
    Figures figures;
    for (int plane = 0; plane < plane_count; ++plane) {
        figures.planes[plane] = {
            .faint = faint[plane],
            .bright = bright[plane],
            .separation_in_time = counted(study_separation(rig, plane, Apart::in_time, job.trials)),
            .separation_across_wires = counted(study_separation(rig, plane, Apart::across_wires, 2 * job.trials)),
            .mixed = mixed[plane],
            .noise = noise[plane]};
        for (double const angle : scanned_angles) {
            figures.planes[plane].angles.push_back(counted(study_angle(rig, plane, angle, job.trials)));
        }
    }
    auto const landau = counted(study_landau_angles(rig, job.trials));
    auto const depth = counted(study_depth(rig, job.trials));
    for (int plane = 0; plane < plane_count; ++plane) {
        figures.planes[plane].landau_biases = landau[plane];
        figures.planes[plane].depth = depth[plane];
    }
    return figures;
}

} // namespace

Figures validate(ValidationJob const& job)
{
    check_distinct({job.options.model, job.options.detector}, {job.output, job.plot});
    OutputFile page(job.output);
    std::optional<OutputFile> plot;
    if (!job.plot.empty()) {
        plot.emplace(job.plot);
    }
    Rig rig(job.options, job.seed);
    Figures figures = measure(rig, job);
    figures.subject = fmt::format("Version {}, detector {}, preset {}{}, on {}; seed {}, trials {}.", version(),
                                  rig.processor().detector().description().name, job.options.preset,
                                  job.options.model.empty() ? "" : ", network " + job.options.model.filename().string(),
                                  rig.processor().device().product(), job.seed, job.trials);
    page.write(bytes_of(to_html(figures)));
    page.commit();
    if (plot) {
        plot->write(bytes_of(report::to_svg(angle_charts(figures))));
        plot->commit();
    }
    return figures;
}

} // namespace wirespeed
