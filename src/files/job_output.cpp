#include "files/job_output.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "files/checksum.hpp"
#include "files/provenance.hpp"

#include <utility>

namespace wirespeed {
namespace fs = std::filesystem;
using nlohmann::json;

JobOutput::JobOutput(OutputPlan const& plan, FileJob const& job, json provenance)
    : plan_(plan), job_(job), provenance_(std::move(provenance)),
      device_(std::make_shared<json const>(provenance_["device"])), version_(journal_version),
      input_hashes_(plan.inputs.size())
{
    provenance_["job"] = job_identity(provenance_, job, plan.inputs);
    std::vector<json> lines = journal_.emplace(plan.path).take_earlier();
    if (!job.resume && lines.size() > 1) {
        warn(fmt::format("{} was left unfinished, and is begun anew; --resume would have gone on with it",
                         plan.path.string()));
    }
    try {
        if (job.resume && resume(std::move(lines))) {
            return;
        }
    } catch (InputError const& error) {
        if (!job.restarts) {
            refuse("{}: it cannot be resumed, since {}; leave out --resume to begin anew", plan.path.string(),
                   error.what());
        }
        warn(fmt::format("{} is begun anew, since {}", plan.path.string(), error.what()));
    }
    version_ = journal_version;
    input_hashes_.assign(plan.inputs.size(), "");
    lines_.clear();
    take_up({});
}

bool JobOutput::resume(std::vector<json> lines)
{
    try {
        if (lines.empty()) {
            return keep_finished();
        }
        json const head = lines.front();
        lines.erase(lines.begin());
        take_version(head.at("journal"));
        check_same_job(head, lines);
        if (job_.restarts && std::ranges::any_of(lines, [](json const& line) { return line.contains("skipped"); })) {
            return false;
        }
        take_up(lines);
        return true;
    } catch (json::exception const& error) {
        refuse("its journal or provenance is damaged ({})", error.what());
    }
}

bool JobOutput::keep_finished()
{
    json const finished = fs::exists(plan_.path) ? read_provenance(plan_.path) : json();
    if (!finished.contains("job")) {
        return false;
    }
    std::vector<json> lines;
    for (json const& hash : finished.at("input_hashes")) {
        lines.push_back({{"input", lines.size()}, {"hash", hash}});
    }
    take_version(finished.value("journal", 1));
    check_same_job(finished, lines);
    if (std::optional<std::string> const damage = damage_of(plan_.path, finished)) {
        warn(fmt::format("{} is damaged, and is begun anew: {}", plan_.path.string(), *damage));
        return false;
    }
    if (job_.restarts && !finished.at("skipped").empty()) {
        return false;
    }
    provenance_ = finished;
    was_finished_ = true;
    journal_.reset();
    return true;
}

void JobOutput::take_version(int version)
{
    if (version < 1 || version > journal_version) {
        refuse("its journal is from another version of wirespeed");
    }
    version_ = version;
}

JobOutput::Line JobOutput::parse_line(json const& line) const
{
    if (!line.contains("members")) {
        return {{.input = line.at("input"), .skipped = line.at("skipped")}};
    }
    return {{line.at("input"), line.at("rois"), "", line.value("warnings", std::vector<std::string>())},
            {line.at("members"), line.at("bytes"),
             line.contains("adler32") ? std::optional<std::uint32_t>(line.at("adler32")) : std::nullopt},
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
    if (line.is_written() && line.mark.checksum) {
        record["adler32"] = *line.mark.checksum;
    }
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
    json both = earlier.at("job"); // some keys are there only with their option
    both.update(provenance_["job"]);
    for (auto const& [key, unused] : both.items()) {
        if (earlier.at("job").value(key, json()) != provenance_["job"].value(key, json())) {
            refuse("the {} has changed", key);
        }
    }
    for (json const& line : lines) {
        std::size_t const input = line.at("input");
        if (note_input(input); input_hashes_[input] != line.at("hash").get<std::string>()) {
            refuse("the input {} has changed", job_.name_of(plan_.inputs[input]));
        }
    }
}

void JobOutput::take_up(std::vector<json> const& lines)
{
    std::ranges::transform(lines, std::back_inserter(lines_), [&](json const& line) { return parse_line(line); });
    ResumedArchive resumed = resume_archive(plan_.path, marks());
    // A compressor holds frames back, so its file is often shorter than the journal says.
    if (resumed.marks_reached < marks().size() && !is_compressed_as_a_whole(plan_.path)) {
        warn(fmt::format("{} is damaged or cut short after {}; the job goes on from there",
                         OutputFile::kept_path(plan_.path).string(), counted(resumed.marks_reached, "frame")));
    }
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
        refuse("its journal names an input that the job does not have");
    }
    if (input_hashes_[index].empty()) {
        input_hashes_[index] = input_hash(plan_.inputs[index], version_);
    }
}

void JobOutput::append_ahead(PackedMember const& piece)
{
    is_torn_ = true;
    writer_.value().append_ahead(piece);
    is_torn_ = false;
}

void JobOutput::append(EncodedFrame const& frame, Outcome const& outcome)
{
    is_torn_ = true;
    if (outcome.skipped.empty()) {
        writer_.value().append(frame);
    } else {
        writer_.value().drop_ahead();
    }
    is_torn_ = false;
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

json JobOutput::describe_work() const
{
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
        auto const origin = job_.origins.find(input);
        bool const is_copy = origin != job_.origins.end();
        record["inputs"].push_back(is_copy ? origin->second.url : fs::absolute(input).lexically_normal().string());
        if (is_copy) {
            record["remote_inputs"].push_back(describe(origin->second));
        }
    }
    record["channel_map"] = job_.channel_map ? describe(job_.channel_map->file) : json();
    return record;
}

void JobOutput::finish(FileJobResult& result)
{
    if (!was_finished_) {
        provenance_.update(describe_work());
    }
    bool const is_wanted = provenance_.value("frames", 0) > 0 || provenance_["skipped"].empty();
    if (!was_finished_) {
        if (is_wanted) {
            is_torn_ = true;
            ArchiveWriter& archive = writer_.value().archive();
            archive.close();
            check_unsummed_frames(archive.file().partial_path());
            provenance_["output"] = {{"checksum", adler32_text(archive.checksum())}, {"bytes", archive.file().size()}};
            commit_with_provenance(archive.file(), plan_.path, provenance_);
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

// The first release's journal has no checksums, so what it left can only be checked by reading the closed archive.
void JobOutput::check_unsummed_frames(fs::path const& partial)
{
    if (std::ranges::any_of(lines_, [](Line const& line) { return line.is_written() && !line.mark.checksum; })) {
        if (std::optional<std::string> const damage = damage_of(partial, {{"frames", provenance_["frames"]}})) {
            discard();
            refuse("{}: the frames that an earlier job left are damaged ({}); run the job again", plan_.path.string(),
                   *damage);
        }
    }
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
