#include "chain/job_output.hpp"

#include "chain/provenance.hpp"
#include "core/check.hpp"
#include "core/log.hpp"

#include <utility>

namespace wirespeed {
namespace fs = std::filesystem;
using nlohmann::json;

namespace {

constexpr int journal_version = 1;

/// All that the arrays depend on, but for the device and the inputs' content. No path is in it, so a job may move.
json identity_of(json const& provenance, FileJob const& job, OutputPlan const& plan)
{
    json identity = {{"detector description", sha256(bytes_of(provenance["detector"].dump()))},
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

bool is_written(json const& line)
{
    return line.contains("members");
}

std::vector<ArchiveMark> marks_of(std::vector<json> const& lines)
{
    std::vector<ArchiveMark> marks;
    for (json const& line : lines) {
        if (is_written(line)) {
            marks.push_back({line.at("members"), line.at("bytes")});
        }
    }
    return marks;
}

} // namespace

JobOutput::JobOutput(OutputPlan const& plan, FileJob const& job, json provenance)
    : plan_(plan), job_(job), provenance_(std::move(provenance)), input_hashes_(plan.inputs.size())
{
    provenance_["job"] = identity_of(provenance_, job, plan);
    std::vector<json> lines = journal_.emplace(plan.path).earlier();
    try {
        if (json const finished =
                job.resume && lines.empty() && fs::exists(plan.path) ? read_provenance(plan.path) : json();
            finished.contains("job")) {
            for (json const& hash : finished.at("input_hashes")) {
                lines.push_back({{"input", lines.size()}, {"hash", hash}});
            }
            check_same_job(finished, lines);
            provenance_ = finished;
            was_finished_ = true;
            journal_.reset();
        } else if (job.resume && !lines.empty()) {
            if (lines.front().at("journal") != journal_version) {
                refuse("{}: its journal is from another version of wirespeed", plan.path.string());
            }
            json const head = lines.front();
            lines.erase(lines.begin());
            check_same_job(head, lines);
            take_up(std::move(lines));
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

void JobOutput::take_up(std::vector<json> lines)
{
    auto [archive, reached] = resume_archive(plan_.path, marks_of(lines));
    writer_.emplace(std::move(archive), job_.format);
    for (json& line : lines) {
        if (is_written(line) && reached-- == 0) {
            break;
        }
        lines_.push_back(std::move(line));
    }
    frames_done_ = lines_.size();
    journal_.value().keep(lines_.empty() ? 0 : 1 + lines_.size());
}

void JobOutput::note_input(std::size_t index)
{
    if (index >= plan_.inputs.size()) {
        refuse("{}: its journal names an input that the job does not have", plan_.path.string());
    }
    if (input_hashes_[index].empty()) {
        input_hashes_[index] = sampled_hash(plan_.inputs[index]).substr(0, 16);
    }
}

void JobOutput::append(EncodedFrame const& frame, Outcome const& outcome)
{
    json line = {{"input", outcome.input}, {"hash", input_hashes_[outcome.input]}};
    if (outcome.skipped.empty()) {
        is_torn_ = true;
        writer_.value().append(frame);
        is_torn_ = false;
        auto const [members, bytes] = writer_.value().archive().mark();
        line.update(
            {{"members", members}, {"bytes", bytes}, {"rois", outcome.rois}, {"device", provenance_["device"]}});
    } else {
        line["skipped"] = outcome.skipped;
    }
    lines_.push_back(std::move(line));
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
        journal.append(std::array{json{{"journal", journal_version}, {"job", provenance_["job"]}}});
    }
    journal.append(std::span(lines_).subspan(journal.lines() - 1));
    next_checkpoint_ = start + std::min<Clock::duration>(10 * (Clock::now() - start), std::chrono::seconds(5));
}

void JobOutput::finish(FileJobResult& result)
{
    if (!was_finished_) {
        json record = {{"frames", 0},
                       {"rois", 0},
                       {"skipped", json::array()},
                       {"devices", json::array()},
                       {"input_hashes", input_hashes_}};
        for (json const& line : lines_) {
            if (!is_written(line)) {
                record["skipped"].push_back(line["skipped"]);
                continue;
            }
            if (record["devices"].empty() || record["devices"].back()["device"] != line["device"]) {
                record["devices"].push_back({{"first_frame_index", record["frames"]}, {"device", line["device"]}});
            }
            record["frames"] = record["frames"].get<int>() + 1;
            record["rois"] = record["rois"].get<std::size_t>() + line["rois"].get<std::size_t>();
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
                      : static_cast<int>(std::ranges::count_if(std::span(lines_).first(frames_done_), is_written));
    result.rois += provenance_.value("rois", std::size_t(0));
    result.skipped.insert(result.skipped.end(), provenance_["skipped"].begin(), provenance_["skipped"].end());
}

void JobOutput::seal() noexcept
{
    if (!journal_) {
        return;
    }
    try {
        if (!job_.keeps_partial || std::ranges::none_of(lines_, is_written)) {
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
            resume_archive(plan_.path, marks_of(lines_)).writer->close();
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
