#include "chain/outputs.hpp"

#include "core/check.hpp"
#include "io/archive.hpp"
#include "io/file.hpp"

#include <set>

namespace wirespeed {
namespace fs = std::filesystem;
namespace {

fs::path resolved(fs::path const& path)
{
    std::error_code error;
    fs::path const real = fs::weakly_canonical(fs::absolute(path), error);
    return error ? path : real;
}

} // namespace

std::vector<OutputPlan> plan_outputs(std::vector<fs::path> const& inputs, fs::path const& output,
                                     std::vector<fs::path> const& others)
{
    if (inputs.empty() || output.empty()) {
        refuse("a job needs an input and an output");
    }
    std::error_code error;
    bool const is_folder = !output.has_filename() || fs::is_directory(output, error);
    std::vector<OutputPlan> plans = is_folder ? std::vector<OutputPlan>() : std::vector{OutputPlan{output, inputs}};
    std::set<fs::path> read;
    for (fs::path const& input : inputs) {
        in_context(input.string(), [&] { InputFile const readable(input); });
        read.insert(resolved(input));
        if (is_folder) {
            std::string const name = input.filename().string() + (container_ending(input).empty() ? ".npz" : "");
            plans.push_back({output / name, {input}});
        }
    }

    std::set<fs::path> written;
    auto const claim = [&](fs::path const& path) {
        if (read.contains(resolved(path))) {
            refuse("{}: it is an input, and would be written over", path.string());
        }
        if (!written.insert(resolved(path)).second) {
            refuse("{}: it would be written twice{}", path.string(),
                   is_folder ? " (do two inputs have one name?)" : "");
        }
    };
    for (OutputPlan const& plan : plans) {
        claim(plan.path);
        claim(plan.provenance_path());
    }
    for (fs::path const& path : others) {
        if (!path.empty()) {
            claim(path);
        }
    }
    if (is_folder && !fs::create_directories(output, error) && error) {
        refuse("{}: the folder cannot be made: {}", output.string(), error.message());
    }
    return plans;
}

} // namespace wirespeed
