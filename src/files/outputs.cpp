#include "files/outputs.hpp"

#include "core/check.hpp"
#include "files/journal.hpp"
#include "files/provenance.hpp"
#include "io/archive.hpp"
#include "io/file.hpp"

#include <algorithm>
#include <set>

namespace wirespeed {
namespace fs = std::filesystem;
namespace {

fs::path resolved(fs::path const& path)
{
    std::error_code error;
    fs::path const real = fs::weakly_canonical(fs::absolute(path, error), error);
    return error ? path : real;
}

} // namespace

void check_distinct(std::vector<fs::path> const& read, std::vector<fs::path> const& written)
{
    std::set<fs::path> inputs;
    std::ranges::transform(read, std::inserter(inputs, inputs.end()), resolved);
    std::set<fs::path> outputs;
    for (fs::path const& path : written) {
        if (!path.empty() && inputs.contains(resolved(path))) {
            refuse("{}: it is an input, and would be written over", path.string());
        }
        if (!path.empty() && !outputs.insert(resolved(path)).second) {
            refuse("{}: it would be written twice (do two inputs, or two outputs, have one name?)", path.string());
        }
    }
}

std::vector<OutputPlan> plan_outputs(std::vector<fs::path> const& inputs, fs::path const& output,
                                     std::vector<fs::path> const& others)
{
    if (inputs.empty() || output.empty()) {
        refuse("a job needs an input and an output");
    }
    std::error_code error;
    bool const is_folder = !output.has_filename() || fs::is_directory(output, error);
    std::vector<OutputPlan> plans = is_folder ? std::vector<OutputPlan>() : std::vector{OutputPlan{output, inputs}};
    for (fs::path const& input : inputs) {
        in_context(input.string(), [&] { InputFile const readable(input); });
        if (is_folder) {
            std::string const name = input.filename().string() + (container_ending(input).empty() ? ".npz" : "");
            plans.push_back({output / name, {input}});
        }
    }

    std::vector<fs::path> written = others;
    for (OutputPlan const& plan : plans) {
        check_container_name(plan.path);
        written.insert(written.end(), {plan.path, provenance_path(plan.path), OutputFile::kept_path(plan.path),
                                       OutputFile::kept_path(plan.path, Journal::suffix)});
    }
    check_distinct(inputs, written);
    if (is_folder && !fs::create_directories(output, error) && error) {
        refuse("{}: the folder cannot be made: {}", output.string(), error.message());
    }
    return plans;
}

} // namespace wirespeed
