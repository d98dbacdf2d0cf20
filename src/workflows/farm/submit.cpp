#include "workflows/farm/submit.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/installation.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "node/telemetry/readings.hpp"
#include "workflows/farm/kit.hpp"
#include "workflows/farm/ledger.hpp"
#include "workflows/farm/requests.hpp"
#include "workflows/farm/task.hpp"

#include <numeric>
#include <regex>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;

constexpr int most_jobs = 1000; // by default; Slurm's arrays stop there unless the site has raised it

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

std::string exports_of(std::vector<std::string> const& environment)
{
    std::string lines;
    for (std::string const& entry : environment) {
        std::string const name = entry.substr(0, entry.find('='));
        if (name == entry || name.size() > 200 || !std::regex_match(name, std::regex(R"([A-Za-z_]\w*)"))) {
            refuse("--env takes NAME=VALUE, not \"{}\"", entry);
        }
        if (name.ends_with("_VISIBLE_DEVICES")) {
            refuse("{} is the batch system's to set", name);
        }
        lines += fmt::format("export {}={}\n", name, node::shell_quoted(entry.substr(name.size() + 1)));
    }
    return lines;
}

SubmitJob checked(SubmitJob job)
{
    std::string& device = job.options.device;
    device = device == "auto" || device == "gpu" ? "cuda" : device;
    if (device != "cpu" && device != "cuda" && device != "opencl") {
        refuse("--device must be cpu, cuda or opencl here, since the batch system chooses the card");
    }
    if (device != "cpu" && job.gpus == 0) {
        refuse("--device {} needs a GPU, but --gpus is 0", device);
    }
    check_tags(job.files.format.tags);
    exports_of(job.environment);
    for (std::string const& directive : job.directives) {
        if (directive.find_first_of("\r\n") != std::string::npos) {
            refuse("a --directive must be one line");
        }
    }
    job.is_shared = job.is_shared || !node::batch_systems().at(job.system)->can_ship();
    job.files.output = fs::absolute(job.files.output).lexically_normal();
    check_name(job.files.output, "$%\\\",;");
    for (fs::path& input : job.files.inputs) {
        input = fs::absolute(input).lexically_normal();
        check_name(input, "");
        check_name(input.filename(), job.is_shared ? "" : ",\\");
    }
    return job;
}

class ArrayWriter {
  public:
    ArrayWriter(SubmitJob const& job, JobData const& data, LedgerEntry const& entry)
        : job_(job), data_(data), entry_(entry), folder_(job.files.output / entry.folder())
    {
    }

    node::JobArray write()
    {
        data_.write(folder_ / "data");
        std::optional<double> kit_mib;
        if (!job_.is_shared) {
            write_kit(folder_ / "kit.tar.gz", folder_ / "data");
            kit_mib = mib_of(folder_ / "kit.tar.gz");
        }
        double most_mib = 0;
        for (std::vector<fs::path> const& inputs : entry_.inputs) {
            most_mib =
                std::max(most_mib, std::transform_reduce(inputs.begin(), inputs.end(), 0.0, std::plus(), mib_of));
        }
        node::JobArray array{entry_.folder(),
                             static_cast<int>(entry_.inputs.size()),
                             requests_for(job_, most_mib, kit_mib),
                             job_.retries,
                             !job_.is_shared,
                             job_.directives};
        for (int number = 0; number < array.jobs; ++number) {
            write_job(number, array.requests.cpus);
        }
        write_file(folder_ / "job.sh", script());
        fs::permissions(folder_ / "job.sh", fs::perms::owner_exec | fs::perms::group_exec | fs::perms::others_exec,
                        fs::perm_options::add);
        node::BatchSystem const& system = *node::batch_systems().at(job_.system);
        write_file(folder_ / system.file_name(), system.describe(array));
        return array;
    }

  private:
    static double mib_of(fs::path const& file)
    {
        return static_cast<double>(fs::file_size(file)) / node::bytes_per_mib;
    }

    /// What is shipped is a folder of links, so the submit file names no input.
    void write_job(int number, int cpus) const
    {
        std::vector<fs::path> const& inputs = entry_.inputs[number];
        fs::path const own = folder_ / std::to_string(number) / (job_.is_shared ? "" : node::shipped_folder);
        fs::path const there = node::shipped_folder;
        FarmTask task{data_.arguments(job_.is_shared ? folder_ / "data" : there / "data"),
                      {},
                      job_.is_shared ? job_.files.output : ".",
                      job_.workflows,
                      !job_.is_shared};
        task.arguments.push_back(fmt::format(
            "--threads={}", std::max<std::size_t>(cpus / std::min<std::size_t>(job_.workflows, inputs.size()), 1)));
        fs::create_directories(job_.is_shared ? own : own / "in");
        for (fs::path const& input : inputs) {
            task.inputs.push_back(job_.is_shared ? input : there / "in" / input.filename());
            if (!job_.is_shared) {
                fs::create_symlink(input, own / "in" / input.filename());
            }
        }
        if (!job_.is_shared) {
            fs::create_symlink(folder_ / "kit.tar.gz", own / "kit.tar.gz");
        }
        write_task(own / "task.json", task);
    }

    std::string script() const
    {
        std::string const shipped =
            fmt::format("own={0}\nrecords=.\nprogram=$own/bin/wirespeed\ntar -C $own -xzf $own/kit.tar.gz && chmod +x "
                        "$program || exit 1\n"
                        "export LD_LIBRARY_PATH=\"$PWD/$own/lib${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}\" "
                        "WIRESPEED_CACHE=\"$PWD/$own/cache\"\n",
                        node::shipped_folder);
        std::string const shared = fmt::format("own={}/$1\nrecords=$own\nprogram={}\n", node::shell_quoted(folder_),
                                               node::shell_quoted(program_path()));
        return fmt::format(R"(#!/bin/sh
# Runs the job whose number it is given. Each attempt leaves a record.
{0}{1}attempt=1
while [ -e "$records/record-{2}-$1-$attempt.sqlite" ]; do attempt=$((attempt + 1)); done
exec "$program" monitor --name "job {2}.$1, attempt $attempt" -o "$records/record-{2}-$1-$attempt.sqlite" -- \
  "$program" work "$own/task.json"
)",
                           exports_of(job_.environment), job_.is_shared ? shared : shipped, entry_.number);
    }

    SubmitJob const& job_;
    JobData const& data_;
    LedgerEntry const& entry_;
    fs::path folder_;
};

/// Into runs of neighbouring files, as equal in number as they can be.
std::vector<std::vector<fs::path>> split(std::vector<fs::path> const& inputs, SubmitJob const& job)
{
    int const count = static_cast<int>(inputs.size());
    std::size_t const jobs =
        divide_up(count, job.files_per_job.value_or(std::max(job.workflows, divide_up(count, most_jobs))));
    std::vector<std::vector<fs::path>> shares(jobs);
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        shares[index * jobs / inputs.size()].push_back(inputs[index]);
    }
    return shares;
}

} // namespace

Submission submit(SubmitJob const& given)
{
    SubmitJob const job = checked(given);
    node::BatchSystem const& system = *node::batch_systems().at(job.system);
    if (!job.is_dry_run) {
        node::find_program(system.submit_command("").front());
    }
    JobData const data(job);
    fs::path const& results = job.files.output;
    std::vector<OutputPlan> const plans = plan_outputs(job.files.inputs, results / "", {});
    fs::create_directories(results / "farm");
    std::unique_ptr<OutputFile> const lock = OutputFile::kept(results / "farm" / "submit", ".lock");
    if (!lock->try_lock()) {
        refuse("{}: another submit is at work on it", results.string());
    }

    Ledger const ledger(results);
    LedgerEntry entry{ledger.next_number(), job.system, "", data.identity()};
    ledger.check_compatible(entry.identity, plans);
    ledger.gather_records();
    std::map<fs::path, node::QueuedJob> const queued =
        ledger.queued_inputs(); // first, or one that ends now is done twice
    Submission submission;
    std::vector<fs::path> missing;
    for (OutputPlan const& plan : plans) {
        if (is_done(plan)) {
            ++submission.done;
        } else if (queued.contains(plan.inputs.front().filename())) {
            ++submission.queued;
        } else {
            missing.push_back(plan.inputs.front());
        }
    }
    if (missing.empty()) {
        return submission;
    }

    entry.inputs = split(missing, job);
    submission.submitted = static_cast<int>(missing.size());
    submission.array = ArrayWriter(job, data, entry).write();
    submission.command = system.submit_command(entry.folder() + "/" + system.file_name());
    if (!job.is_dry_run) {
        std::string const answer = node::output_of({.arguments = submission.command, .folder = results});
        std::smatch id;
        if (!std::regex_search(answer, id, std::regex(R"(^\d+)", std::regex::multiline))) {
            fail("{} gave no id, but: {}", submission.command.front(), answer);
        }
        submission.id = entry.id = id.str();
    }
    ledger.write(entry);
    return submission;
}

} // namespace wirespeed
