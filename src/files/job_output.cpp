#include "files/job_output.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "files/provenance.hpp"
#include "files/raw/record_file.hpp"

#include <utility>

namespace wirespeed {
namespace fs = std::filesystem;
using nlohmann::json;

namespace {

/// In version 1, each sequence of a raw record was a frame, and raw files were hashed like any others.
constexpr int journal_version = 2;

/// Of each sample of a large raw file. Hashing more would take longer than processing the file on a GPU.
constexpr std::uint64_t raw_sample_bytes = 8U << 10U;

/// All that the arrays depend on, but for the device and the inputs' content. No path is in it, so a job may move.
json identity_of(json const& provenance, FileJob const& job, OutputPlan const& plan)
{
    json description = provenance["detector"];
    description.erase("channel_map"); // the map that is used counts, not the one that is named
    json identity = {{"detector description", sha256(bytes_of(description.dump()))},
                     {"--tag", job.tag},
                     {"--out-tag", job.format.tags},
                     {"--sparse", job.format.is_sparse},
                     {"--renumber", job.renumber},
                     {"--continuous", job.continuous},
                     {"channel map", job.channel_map ? job.channel_map->file.sha256 : ""}};
    for (char const* const key : {"version", "anode", "preset", "precision"}) {
        identity[key] = provenance[key];
    }
    if (json const& model = provenance["model"]; !model.is_null()) {
        identity["model"] = {model["sha256"], model.value("conventions", json())};
    }
    for (json const& file : provenance["data_files"]) {
        identity["set of data files"].push_back(file["sha256"]);
    }
    for (fs::path const& input : plan.inputs) {
        std::error_code ignored;
        identity["list of inputs, or the size of one,"].push_back(
            {input.filename().string(), fs::file_size(input, ignored)});
    }
    for (auto const& [key, value] : identity.items()) {
        value = sha256(bytes_of(to_text(value))).substr(0, 16);
    }
    return identity;
}

} // namespace

JobOutput::JobOutput(OutputPlan const& plan, FileJob const& job, json provenance)
    : plan_(plan), job_(job), provenance_(std::move(provenance)),
      device_(std::make_shared<json const>(provenance_["device"])), version_(journal_version),
      input_hashes_(plan.inputs.size())
{
    provenance_["job"] = identity_of(provenance_, job, plan);
    std::vector<json> lines = journal_.emplace(plan.path).take_earlier();
    try {
        if (json const finished =
                job.resume && lines.empty() && fs::exists(plan.path) ? read_provenance(plan.path) : json();
            finished.contains("job")) {
            for (json const& hash : finished.at("input_hashes")) {
                lines.push_back({{"input", lines.size()}, {"hash", hash}});
            }
            take_version(finished.value("journal", 1));
            check_same_job(finished, lines);
            provenance_ = finished;
            was_finished_ = true;
            journal_.reset();
        } else if (job.resume && !lines.empty()) {
            take_version(lines.front().at("journal"));
            json const head = lines.front();
            lines.erase(lines.begin());
            check_same_job(head, lines);
            take_up(lines);
        } else {
            if (lines.size() > 1) {
                warn(fmt::format("{} was left unfinished, and is begun anew; --resume would have gone on with it",
                                 plan.path.string()));
            }
            take_up({});
        }
    } catch (json::exception const& error) {
        refuse("{}: its journal or provenance is damaged ({}); leave out --resume to begin anew", plan.path.string(),
               error.what());
    }
}

void JobOutput::take_version(int version)
{
    if (version < 1 || version > journal_version) {
        refuse("{}: its journal is from another version of wirespeed", plan_.path.string());
    }
    version_ = version;
}

JobOutput::Line JobOutput::parse_line(json const& line) const
{
    if (!line.contains("members")) {
        return {{.input = line.at("input"), .skipped = line.at("skipped")}};
    }
    return {{line.at("input"), line.at("rois"), "", line.value("warnings", std::vector<std::string>())},
            {line.at("members"), line.at("bytes")},
            line.at("device") == *device_ ? device_ : std::make_shared<json const>(line.at("device"))};
}

json JobOutput::to_json(Line const& line) const
{
    json record = {{"input", line.outcome.input}, {"hash", input_hashes_[line.outcome.input]}};
    record.update(line.is_written() ? json{{"members", line.mark.members},
                                           {"bytes", line.mark.bytes},
                                           {"rois", line.outcome.rois},
                                           {"device", *line.device}}
                                    : json{{"skipped", line.outcome.skipped}});
    if (!line.outcome.warnings.empty()) {
        record["warnings"] = line.outcome.warnings;
    }
    return record;
}

std::vector<ArchiveMark> JobOutput::marks() const
{
    std::vector<ArchiveMark> all;
    for (Line const& line : lines_) {
        all.insert(all.end(), line.is_written() ? 1 : 0, line.mark);
    }
    return all;
}

void JobOutput::check_same_job(json const& earlier, std::vector<json> const& lines)
{
    auto const refuse_change = [&](std::string const& what) {
        refuse("{}: it cannot be resumed, since the {} has changed; leave out --resume to begin anew",
               plan_.path.string(), what);
    };
    for (auto const& [key, value] : provenance_["job"].items()) {
        if (earlier.at("job").value(key, json()) != value) {
            refuse_change(key);
        }
    }
    for (json const& line : lines) {
        std::size_t const input = line.at("input");
        if (note_input(input); input_hashes_[input] != line.at("hash").get<std::string>()) {
            refuse_change("input " + plan_.inputs[input].string());
        }
    }
}

void JobOutput::take_up(std::vector<json> const& lines)
{
    std::ranges::transform(lines, std::back_inserter(lines_), [&](json const& line) { return parse_line(line); });
    ResumedArchive resumed = resume_archive(plan_.path, marks());
    writer_.emplace(std::move(resumed.writer), job_.format);
    lines_.erase(std::ranges::find_if(
                     lines_, [&](Line const& line) { return line.is_written() && resumed.marks_reached-- == 0; }),
                 lines_.end());
    frames_done_ = lines_.size();
    journal_.value().keep(lines_.empty() ? 0 : 1 + lines_.size());
}

void JobOutput::note_input(std::size_t index)
{
    if (index >= plan_.inputs.size()) {
        refuse("{}: its journal names an input that the job does not have", plan_.path.string());
    }
    if (input_hashes_[index].empty()) {
        fs::path const& input = plan_.inputs[index];
        bool const is_raw = version_ >= 2 && in_context(input.string(), [&] { return raw::is_hdf5(input); });
        input_hashes_[index] = (is_raw ? sampled_hash(input, raw_sample_bytes) : sampled_hash(input)).substr(0, 16);
    }
}

void JobOutput::append(EncodedFrame const& frame, Outcome const& outcome)
{
    if (outcome.skipped.empty()) {
        is_torn_ = true;
        writer_.value().append(frame);
        is_torn_ = false;
    }
    lines_.push_back({outcome, writer_.value().archive().mark(), device_});
    if (Clock::now() >= next_checkpoint_) {
        checkpoint();
    }
}

// The journal may claim only what is on the disk, or a node that crashes could leave a hole. Waiting for a slow disk
// takes at most a tenth of the time, unless that would leave seconds of work at risk.
void JobOutput::checkpoint()
{
    Clock::time_point const start = Clock::now();
    writer_.value().archive().file().sync();
    Journal& journal = journal_.value();
    if (journal.lines() == 0) {
        journal.append({{"journal", version_}, {"job", provenance_["job"]}});
    }
    while (journal.lines() <= lines_.size()) {
        journal.append(to_json(lines_[journal.lines() - 1]));
    }
    next_checkpoint_ = start + std::min<Clock::duration>(50 * (Clock::now() - start), std::chrono::seconds(5));
}

void JobOutput::finish(FileJobResult& result)
{
    if (!was_finished_) {
        json record = {{"frames", 0},
                       {"rois", 0},
                       {"skipped", json::array()},
                       {"warnings", json::array()},
                       {"devices", json::array()},
                       {"journal", version_},
                       {"input_hashes", input_hashes_}};
        for (Line const& line : lines_) {
            if (!line.is_written()) {
                record["skipped"].push_back(line.outcome.skipped);
                continue;
            }
            std::ranges::copy(line.outcome.warnings, std::back_inserter(record["warnings"]));
            if (record["devices"].empty() || record["devices"].back()["device"] != *line.device) {
                record["devices"].push_back({{"first_frame_index", record["frames"]}, {"device", *line.device}});
            }
            record["frames"] = record["frames"].get<int>() + 1;
            record["rois"] = record["rois"].get<std::size_t>() + line.outcome.rois;
        }
        for (fs::path const& input : plan_.inputs) {
            record["inputs"].push_back(fs::absolute(input).lexically_normal().string());
        }
        record["channel_map"] = job_.channel_map ? describe(job_.channel_map->file) : json();
        provenance_.update(record);
    }
    bool const is_wanted = provenance_.value("frames", 0) > 0 || provenance_["skipped"].empty();
    if (!was_finished_) {
        if (is_wanted) {
            is_torn_ = true;
            commit_with_provenance(writer_.value(), plan_.path, provenance_);
        }
        discard();
    }
    if (is_wanted) {
        result.outputs.push_back(plan_.path);
    }
    result.frames += provenance_.value("frames", 0);
    result.resumed_frames +=
        was_finished_ ? provenance_.value("frames", 0)
                      : static_cast<int>(std::ranges::count_if(
                            lines_.begin(), lines_.begin() + static_cast<long>(frames_done_), &Line::is_written));
    std::ranges::copy(provenance_.value("warnings", std::vector<std::string>()), std::back_inserter(result.warnings));
    result.rois += provenance_.value("rois", std::size_t(0));
    result.skipped.insert(result.skipped.end(), provenance_["skipped"].begin(), provenance_["skipped"].end());
}

void JobOutput::seal() noexcept
{
    if (!journal_) {
        return;
    }
    try {
        if (!job_.keeps_partial || std::ranges::none_of(lines_, &Line::is_written)) {
            discard();
            return;
        }
        close_what_fits();
        warn(fmt::format("{} holds the frames that were finished; --resume goes on from there",
                         OutputFile::kept_path(plan_.path).string()));
    } catch (std::exception const& error) {
        std::fprintf(stderr, "wirespeed: warning: the partial output could not be closed: %s\n", error.what());
    }
    journal_.reset();
}

void JobOutput::close_what_fits()
{
    ArchiveWriter& archive = writer_.value().archive();
    try {
        if (!is_torn_) {
            archive.close();
        }
        checkpoint();
    } catch (Error const&) {
        is_torn_ = true;
    }
    archive.file().abandon();

    // On a full disk, the last frames make room for the archive's end.
    for (; is_torn_ && !lines_.empty() && !is_compressed_as_a_whole(plan_.path); lines_.pop_back()) {
        try {
            journal_.value().keep(1 + lines_.size()); // or the end could be taken for a frame
            resume_archive(plan_.path, marks()).writer->close();
            return;
        } catch (Error const&) { // with one frame fewer, then
        }
    }
}

void JobOutput::discard()
{
    std::error_code ignored;
    fs::remove(OutputFile::kept_path(plan_.path), ignored);
    journal_.value().keep(0);
    journal_.reset();
}

} // namespace wirespeed
