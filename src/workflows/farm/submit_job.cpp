#include "workflows/farm/submit_job.hpp"

#include "core/text.hpp"
#include "files/remote/transfer.hpp"
#include "files/remote/url.hpp"
#include "node/child.hpp"
#include "node/farm/batch_system.hpp"

#include <regex>
#include <unordered_set>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;

/// Names travel in JSON, which holds only UTF-8, and some pass through the batch system's own lists.
void check_name(fs::path const& path, std::string_view forbidden)
{
    if (printable(path.string()) != path.string()) {
        refuse("{}: a name with control characters, or that is not UTF-8, cannot be passed to a job",
               printable(path.string()));
    }
    if (std::size_t const place = path.string().find_first_of(forbidden); place != std::string::npos) {
        refuse("{}: a batch system would misread the {} in this name", path.string(), path.string()[place]);
    }
}

void check_job_url(std::string const& url)
{
    if (remote::has_credentials(url)) {
        refuse("{}: the URL has credentials, which would lie in the jobs' files; use a token file or a proxy",
               remote::public_name(url));
    }
    check_name(url, "");
    remote::check_url(url);
}

void check_variable(std::string const& entry)
{
    std::string const name = entry.substr(0, entry.find('='));
    if (name == entry || name.size() > 200 || !std::regex_match(name, std::regex(R"([A-Za-z_]\w*)"))) {
        refuse("--env takes NAME=VALUE, not \"{}\"", entry);
    }
    if (name.ends_with("_VISIBLE_DEVICES")) {
        refuse("{} is the batch system's to set", name);
    }
}

void settle_device(SubmitJob& job)
{
    std::string& device = job.options.device;
    if (device == "auto" && !job.command.empty() && job.gpus == 0) {
        device = "cpu";
    }
    device = device == "auto" || device == "gpu" ? "cuda" : device;
    if (device != "cpu" && device != "cuda" && device != "opencl") {
        refuse("--device must be cpu, cuda or opencl here, since the batch system chooses the card");
    }
    if (device != "cpu" && job.gpus == 0) {
        refuse("--device {} needs a GPU, but --gpus is 0", device);
    }
}

void settle_command(SubmitJob& job)
{
    std::vector<std::string>& words = job.command;
    bool const names_input = node::has_placeholder(words, "input") || node::has_placeholder(words, "url");
    if (job.files.inputs.empty() && names_input) {
        refuse("the command takes an input, but none is given");
    }
    if (job.files.inputs.empty()) {
        job.files.inputs.emplace_back();
    } else if (!names_input) {
        words.emplace_back("{input}");
    }
    if (job.result_pattern.empty()) {
        job.result_pattern = node::has_placeholder(words, "output") ? "{name}" : "{name}.out";
    }
    check_name(job.result_pattern, "/,\\");
    if (report::Json::parse(report::to_text(words)) != report::Json(words)) {
        refuse("a command that is not UTF-8 cannot be passed to a job");
    }

    // A program on PATH, or at an absolute path, is the node's own.
    if (fs::path const program = words.front(); program.has_parent_path() && program.is_relative()) {
        node::find_program(program);
        if (!job.is_shared) {
            std::erase_if(job.shipped_files,
                          [&](fs::path const& file) { return file.filename() == program.filename(); });
            job.shipped_files.push_back(program);
            words.front() = "." / program.filename();
        }
    }
    if (job.is_shared) {
        job.shipped_files.clear();
    }
}

} // namespace

SubmitJob checked(SubmitJob job)
{
    node::BatchSystem const& system = *node::batch_systems().at(job.system);
    settle_device(job);
    check_tags(job.files.format.tags);
    std::ranges::for_each(job.environment, check_variable);
    for (std::string const& directive : job.directives) {
        if (directive.find_first_of("\r\n") != std::string::npos) {
            refuse("a --directive must be one line");
        }
    }
    system.check(job.directives);
    job.is_shared = job.is_shared || !system.can_ship();

    if (remote::is_url(job.files.output)) {
        refuse("-o must be a folder here, which keeps the campaign's books; --copy-to takes a URL");
    }
    job.files.output = fs::absolute(job.files.output).lexically_normal();
    check_name(job.files.output, "$%\\\",;");
    if (!job.copy_to.empty()) {
        check_job_url(job.copy_to);
    }

    for (fs::path& input : job.files.inputs) {
        if (remote::is_url(input)) {
            check_job_url(input);
        } else {
            input = fs::absolute(input).lexically_normal();
            check_name(input, "");
        }
        std::string const name = remote::file_name_of(input.native());
        if (name.empty()) {
            refuse("{}: it names no file", input.string());
        }
        check_name(name, job.is_shared ? "" : ",\\");
    }

    if (!job.command.empty()) {
        settle_command(job);
    } else if (job.files.inputs.empty()) {
        refuse("submit needs inputs, or a command after \"--\"");
    } else if (!job.result_pattern.empty() || !job.shipped_files.empty()) {
        refuse("--result and --ship go with a command, after \"--\"");
    }
    return job;
}

void check_results_apart(SubmitJob const& job, Recipe const& recipe)
{
    std::unordered_set<std::string> names = {"farm"};
    for (fs::path const& input : job.files.inputs) {
        for (std::string const& name : {recipe.result_name(input), recipe.provenance_name(input)}) {
            if (!names.insert(name).second) {
                refuse("{}: it would be written twice (do two inputs have one name?)",
                       (job.files.output / name).string());
            }
        }
    }
    for (fs::path const& input : job.files.inputs) {
        for (std::string const& name : {recipe.result_name(input), input.filename().string()}) {
            if (std::error_code ignored;
                names.contains(name) && fs::equivalent(input, job.files.output / name, ignored)) {
                refuse("{}: it is an input, and would be written over", input.string());
            }
        }
    }
}

} // namespace wirespeed
