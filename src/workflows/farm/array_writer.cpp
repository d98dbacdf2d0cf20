#include "workflows/farm/array_writer.hpp"

#include "core/installation.hpp"
#include "files/remote/url.hpp"
#include "io/file.hpp"
#include "node/child.hpp"
#include "node/telemetry/readings.hpp"
#include "workflows/farm/requests.hpp"
#include "workflows/farm/task.hpp"
#include "workflows/farm/verify.hpp"

namespace wirespeed {
namespace {

namespace fs = std::filesystem;

double mib_of(fs::path const& file)
{
    return static_cast<double>(fs::file_size(file)) / node::bytes_per_mib;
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
        node::JobArray array{entry_.folder(),
                             entry_.ticket.name,
                             static_cast<int>(entry_.inputs.size()),
                             requests_for(job_, heaviest_load(), kit_mib),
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
    /// The largest of the first few stands for all, to spare the servers.
    std::optional<double> mib_of_a_url() const
    {
        int left_to_ask = job_.is_dry_run ? 0 : 20;
        Servers servers;
        std::optional<double> most;
        for (std::vector<std::string> const& inputs : entry_.inputs) {
            auto const url = std::ranges::find_if(inputs, remote::is_url);
            if (url == inputs.end() || left_to_ask-- <= 0) {
                continue;
            }
            if (std::optional<RemoteFile> const file = servers.stat(*url, false).file) {
                most = std::max(most.value_or(0), static_cast<double>(file->bytes) / node::bytes_per_mib);
            }
        }
        return most;
    }

    JobLoad heaviest_load() const
    {
        std::optional<double> const url_mib = mib_of_a_url();
        JobLoad most;
        for (std::vector<std::string> const& inputs : entry_.inputs) {
            auto const urls = static_cast<int>(std::ranges::count_if(inputs, remote::is_url));
            double mib = urls * url_mib.value_or(0);
            for (std::string const& input : inputs) {
                mib += is_file(input) ? mib_of(input) : 0;
            }
            most = {std::max(most.files, static_cast<int>(inputs.size())), std::max(most.mib, mib),
                    std::max(most.unsized_files, url_mib ? 0 : urls), most.has_urls || urls > 0};
        }
        return most;
    }

    static bool is_file(std::string const& input) { return !input.empty() && !remote::is_url(input); }

    /// What is shipped is a folder of links, so the submit file names no input.
    void write_job(int number, int cpus) const
    {
        std::vector<std::string> const& inputs = entry_.inputs[number];
        fs::path const own = folder_ / std::to_string(number) / (job_.is_shared ? "" : node::shipped_folder);
        fs::path const there = node::shipped_folder;
        FarmTask task{.recipe = entry_.recipe,
                      .inputs = inputs,
                      .output = job_.is_shared ? job_.files.output : ".",
                      .workflows = job_.workflows,
                      .threads = std::max(cpus / std::min(job_.workflows, static_cast<int>(inputs.size())), 1),
                      .is_shipped = !job_.is_shared};
        if (job_.command.empty()) {
            task.arguments = data_.arguments(job_.is_shared ? folder_ / "data" : there / "data");
            task.arguments.push_back(fmt::format("--threads={}", task.threads));
        } else {
            task.folder = job_.is_shared ? fs::current_path() : there / "data";
        }
        fs::create_directories(job_.is_shared ? own : own / "in");
        if (!job_.is_shared) {
            fs::create_symlink(folder_ / "kit.tar.gz", own / "kit.tar.gz");
            for (std::string& input : task.inputs) {
                if (fs::path const name = fs::path(input).filename(); is_file(input)) {
                    fs::create_symlink(input, own / "in" / name);
                    input = there / "in" / name;
                }
            }
        }
        write_task(own / "task.json", task);
    }

    std::string script() const
    {
        std::string exports;
        for (std::string const& entry : job_.environment) {
            std::size_t const equals = entry.find('=');
            exports +=
                fmt::format("export {}={}\n", entry.substr(0, equals), node::shell_quoted(entry.substr(equals + 1)));
        }
        std::string const shipped = fmt::format(R"(own={}
records=.
program=$own/bin/wirespeed
mkdir -p $own/data && tar -C $own -xzf $own/kit.tar.gz && chmod -R +x $program $own/data || exit 1
export LD_LIBRARY_PATH="$PWD/$own/lib${{LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}}" WIRESPEED_CACHE="$PWD/$own/cache"
)",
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
                           exports, job_.is_shared ? shared : shipped, entry_.number);
    }

    SubmitJob const& job_;
    JobData const& data_;
    LedgerEntry const& entry_;
    fs::path folder_;
};

} // namespace

node::JobArray write_array(SubmitJob const& job, JobData const& data, LedgerEntry const& entry)
{
    return ArrayWriter(job, data, entry).write();
}

} // namespace wirespeed
