#include "files/outputs.hpp"

#include "core/check.hpp"
#include "files/journal.hpp"
#include "files/provenance.hpp"
#include "files/remote/transfer.hpp"
#include "files/remote/url.hpp"
#include "io/archive.hpp"
#include "io/file.hpp"

#include <algorithm>
#include <set>

namespace wirespeed {
namespace fs = std::filesystem;
namespace {

fs::path resolved(fs::path const& path)
{
    if (remote::is_url(path)) {
        return path;
    }
    std::error_code error;
    fs::path const real = fs::weakly_canonical(fs::absolute(path, error), error);
    return error ? path : real;
}

fs::path checked_input(fs::path const& input)
{
    std::string const name = remote::public_name(input.native());
    if (!remote::is_url(input)) {
        in_context(name, [&] { InputFile const readable(input); });
    } else if (remote::check_url(input); remote::file_name_of(name).empty()) {
        refuse("{}: the URL names no file", name);
    }
    return name;
}

} // namespace

void check_distinct(std::vector<fs::path> const& read, std::vector<fs::path> const& written)
{
    std::set<fs::path> inputs;
    std::ranges::transform(read, std::inserter(inputs, inputs.end()), resolved);
    std::set<fs::path> outputs;
    for (fs::path const& path : written) {
        check_not_source(path);
        if (!path.empty() && inputs.contains(resolved(path))) {
            refuse("{}: it is an input, and would be written over", path.string());
        }
        if (!path.empty() && !outputs.insert(resolved(path)).second) {
            refuse("{}: it would be written twice (do two inputs, or two outputs, have one name?)", path.string());
        }
    }
}

std::string output_name(fs::path const& input)
{
    std::string const name = remote::file_name_of(input.native());
    return name + (container_ending(name).empty() ? ".npz" : "");
}

std::vector<OutputPlan> plan_outputs(std::vector<fs::path> const& inputs, fs::path const& output,
                                     std::vector<fs::path> const& others)
{
    if (inputs.empty() || output.empty()) {
        refuse("a job needs an input and an output");
    }
    bool const is_local = !remote::is_url(output);
    if (!is_local) {
        remote::check_url(output);
    }
    fs::path const target = remote::public_name(output.native());
    std::vector<fs::path> read;
    std::ranges::transform(inputs, std::back_inserter(read), checked_input);

    std::error_code error;
    bool const is_folder = !target.has_filename() || fs::is_directory(target, error);
    std::vector<OutputPlan> plans = is_folder ? std::vector<OutputPlan>() : std::vector{OutputPlan{target, read}};
    for (fs::path const& input : is_folder ? read : std::span<fs::path>()) {
        plans.push_back({target / output_name(input), {input}});
    }

    std::vector<fs::path> written = others;
    for (OutputPlan const& plan : plans) {
        check_container_name(plan.path);
        written.insert(written.end(), {plan.path, provenance_path(plan.path), OutputFile::kept_path(plan.path),
                                       OutputFile::kept_path(plan.path, Journal::suffix)});
    }
    check_distinct(read, written);
    if (is_folder && is_local && !fs::create_directories(output, error) && error) {
        refuse("{}: the folder cannot be made: {}", output.string(), error.message());
    }
    return plans;
}

} // namespace wirespeed
