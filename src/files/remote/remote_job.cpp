#include "files/remote/remote_job.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "files/outputs.hpp"
#include "files/provenance.hpp"
#include "files/remote/transfer.hpp"
#include "files/remote/url.hpp"
#include "files/scratch_folder.hpp"

#include <algorithm>
#include <future>

namespace wirespeed::remote {
namespace {

namespace fs = std::filesystem;

/// A part of a job, on local files.
class LocalPart {
  public:
    LocalPart(FileJob whole, std::span<fs::path const> inputs) : job(std::move(whole)), scratch_(job.stop)
    {
        job.inputs.clear();
        std::ranges::for_each(inputs, [&](fs::path const& input) { fetch(input); });
        if (is_url(job.output)) {
            target_ = job.output;
            job.output = scratch_.path() / file_name_of(target_);
            if (job.resume) {
                fetch_finished_outputs();
            }
        }
    }

    FileJob job;

    /// The provenance goes last, since it marks a result as whole.
    void send(FileJobResult& result) const
    {
        for (fs::path& output : target_.empty() ? std::span<fs::path>() : result.outputs) {
            std::string const url = url_of(output);
            if (result.resumed_frames == 0 || result.resumed_frames < result.frames) {
                upload(output, url);
                upload(provenance_path(output), extended(url, ".json"));
            }
            output = public_name(url);
        }
    }

  private:
    void fetch(fs::path const& input)
    {
        job.inputs.push_back(input);
        if (is_url(input)) {
            fs::path const folder = scratch_.path() / std::to_string(job.inputs.size()); // names may recur
            fs::create_directory(folder);
            job.inputs.back() = folder / file_name_of(input.native());
            job.origins[job.inputs.back()] = download(input, job.inputs.back());
        }
    }

    void fetch_finished_outputs() const
    {
        for (OutputPlan const& plan : plan_outputs(job.inputs, job.output, {})) {
            std::string const url = url_of(plan.path);
            if (stat(extended(url, ".json"), false) && stat(url, false)) {
                download(url, plan.path);
                download(extended(url, ".json"), provenance_path(plan.path));
            }
        }
    }

    std::string url_of(fs::path const& output) const
    {
        return file_name_of(target_).empty() ? url_in(target_, output.filename().native()) : target_;
    }

    ScratchFolder scratch_;
    std::string target_; ///< the output, if that is a URL
};

void add_to(FileJobResult& sum, FileJobResult const& part)
{
    std::ranges::copy(part.outputs, std::back_inserter(sum.outputs));
    std::ranges::copy(part.skipped, std::back_inserter(sum.skipped));
    std::ranges::copy(part.warnings, std::back_inserter(sum.warnings));
    sum.frames += part.frames;
    sum.resumed_frames += part.resumed_frames;
    sum.rois += part.rois;
}

} // namespace

bool is_remote(FileJob const& job)
{
    return is_url(job.output) || std::ranges::any_of(job.inputs, is_url);
}

FileJobResult process_copies(FileJob const& job, std::function<FileJobResult(FileJob const&)> const& process)
{
    bool const is_divisible = plan_outputs(job.inputs, job.output, {job.dump}).size() > 1 && !job.continuous;
    std::size_t const each = is_divisible ? 1 : job.inputs.size();
    FileJob common = job;
    common.inputs.clear();
    auto const prepare = [&](std::size_t first) {
        return std::async(std::launch::async, [&, first] {
            return std::make_unique<LocalPart>(common, std::span(job.inputs).subspan(first, each));
        });
    };
    FileJobResult result;
    auto next = prepare(0);
    for (std::size_t first = 0; first < job.inputs.size(); first += each) {
        std::unique_ptr<LocalPart> part;
        try {
            part = next.get();
        } catch (InputError const& error) {
            if (!job.keep_going || !is_divisible) {
                throw;
            }
            warn("skipped " + result.skipped.emplace_back(error.what()));
        }
        if (first + each < job.inputs.size()) {
            next = prepare(first + each);
        }
        if (part) {
            part->job.dump = first == 0 ? job.dump : "";
            if (job.on_progress && is_divisible) {
                part->job.on_progress = [&](Progress const& now) { job.on_progress({result.frames + now.frames}); };
            }
            FileJobResult done = process(part->job);
            part->send(done);
            add_to(result, done);
        }
    }
    return result;
}

} // namespace wirespeed::remote
