#include "workflows/inspect.hpp"

#include "core/check.hpp"
#include "files/frame_reader.hpp"
#include "files/outputs.hpp"
#include "files/provenance.hpp"
#include "files/raw/inputs.hpp"
#include "io/file.hpp"
#include "workflows/inspection/description.hpp"
#include "workflows/inspection/page.hpp"

namespace wirespeed {
namespace fs = std::filesystem;
namespace {

using namespace inspection;
using report::Json;

void check_files(InspectJob const& job, Description const& description)
{
    std::vector<fs::path> read = sources_of(description);
    for (fs::path const& input : job.inputs) {
        in_context(input.string(), [&] { InputFile const readable(input); });
        if (read_provenance(input).contains("preset")) {
            refuse("{}: it is charge that has been processed already, not ADC counts", input.string());
        }
        read.insert(read.end(), {input, provenance_path(input)});
    }
    read.push_back(job.options.model);
    check_distinct(read, {job.output, job.description});
}

void add_frame(StoredFrame const& stored, Processor& processor, Survey& survey)
{
    DenseFrame const frame = stored.load();
    in_context(stored.place(), [&] {
        if (stored.is_charge() || looks_like_charge(frame.samples)) {
            refuse("it is charge that has been processed already, not ADC counts");
        }
        if (frame.samples.rows > 0 && frame.samples.ticks > 0) {
            survey.add(frame.info, frame.samples, processor.process(frame.info, frame.samples));
        }
    });
}

void read_frames(InspectJob const& job, Processor& processor, Survey& survey)
{
    ReadOptions const options{job.tag, raw::channel_map_for(job.inputs, job.channel_map, survey.description())};
    for (fs::path const& input : job.inputs) {
        FrameReader reader(input, options);
        while (std::optional<StoredFrame> const stored = reader.next()) {
            add_frame(*stored, processor, survey);
            if (survey.frames() == job.frames) {
                return;
            }
        }
    }
}

Json describe(ExpectedNoise const& noise)
{
    return {{"rms_electrons", noise.electrons}, {"share_without_wire", noise.share_without_wire}};
}

/// A figure that was not measured is a NaN, which JSON has as null.
Json describe(Survey const& survey, Conclusions const& found)
{
    Json planes = Json::array();
    Json faults = Json::array();
    for (auto const& [ident, anode] : survey.anodes()) {
        for (int index = 0; PlaneSurvey const& plane : anode) {
            std::string_view const name = plane_names[index++];
            Counts counts;
            counts.add(plane);
            Json lines = Json::array();
            for (Line const& line : plane.lines()) {
                lines.push_back({{"frequency_khz", line.khz}, {"amplitude_counts", line.amplitude}});
            }
            planes.push_back({{"anode", ident},
                              {"plane", name},
                              {"channels", counts.read},
                              {"missing_channels", counts.missing},
                              {"faulty_channels", counts.faulty},
                              {"pedestal_counts", plane.median_of(&ChannelSurvey::pedestal)},
                              {"rms_counts", plane.median_of(&ChannelSurvey::rms)},
                              {"rms_electrons", plane.noise_electrons()},
                              {"neighbour_correlation", plane.correlation.between_neighbours()},
                              {"lines", lines}});
            for (ChannelSurvey const& own : plane.channels) {
                Json frames_by_reason;
                for (auto const& [reason, frames] : own.frames_by_reason) {
                    frames_by_reason[std::string(reason)] = frames;
                }
                if (!frames_by_reason.empty()) {
                    faults.push_back({{"channel", own.channel},
                                      {"anode", ident},
                                      {"plane", name},
                                      {"frames_by_reason", frames_by_reason},
                                      {"pedestal_counts", own.pedestal()},
                                      {"rms_counts", own.rms()}});
                }
            }
        }
    }
    Json own_noise = Json::object();
    for (auto const& [ident, noise] : found.own_noise) {
        own_noise[std::to_string(ident)] = describe(noise);
    }
    return {{"detector", survey.description().name},
            {"frames", survey.frames()},
            {"good", found.is_good},
            {"verdict", found.verdict},
            {"warnings", survey.warnings()},
            {"bad_channels", found.bad_channels},
            {"lines_khz", found.lines_khz},
            {"noise", found.noise ? describe(*found.noise) : Json()},
            {"noise_by_anode", own_noise},
            {"planes", planes},
            {"faults", faults}};
}

} // namespace

InspectResult inspect(InspectJob job)
{
    if (job.inputs.empty() || job.output.extension() != ".html") {
        refuse("a report needs an input, and an output whose name ends in .html");
    }
    if (job.description.empty()) {
        job.description = fs::path(job.output).replace_extension(".jsonnet");
    } else if (job.description.extension() != ".jsonnet") {
        refuse("{}: the name of a description must end in .jsonnet", job.description.string());
    }
    Description const description = description_for(job.inputs, job.options.detector);
    check_files(job, description);
    OutputFile page_file(job.output);
    OutputFile description_file(job.description);

    Processor processor(job.options, description);
    Survey survey(processor.detector(), processor.threads());
    read_frames(job, processor, survey);
    if (survey.anodes().empty()) {
        refuse("there is nothing to inspect: the inputs have no samples");
    }

    Conclusions const found = conclude(survey, job.options.preset);
    std::string const text = description_text(survey, found, job.options.preset, job.description);
    description_file.write(bytes_of(text));
    page_file.write(bytes_of(page_html(job, survey, found, text)));
    description_file.commit();
    page_file.commit();
    return {found.verdict, job.description, describe(survey, found)};
}

} // namespace wirespeed
