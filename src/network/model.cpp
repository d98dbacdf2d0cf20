#include "network/model.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "io/file.hpp"
#include "io/settings.hpp"
#include "network/onnx/reader.hpp"
#include "network/torchscript/reader.hpp"

#include <optional>

namespace wirespeed {
namespace {

/// How a network expects to be fed and read. The defaults are SPNG's.
struct Conventions {
    NetworkUse use = {{{"loose", Rebin::maximum, 0.00025F}, {"mp2"}, {"mp3"}}};
    bool slices_first = true; ///< its images are [slice][row]
    double cut = 0.5;
    std::string json;
};

NetworkInput parse_input(Setting const& given)
{
    given.allow({"stage", "rebin", "scale", "relative", "noise"});
    NetworkInput input{.stage = given["stage"].text()};
    if (!input.is_mask()) {
        if (input.stage != "gauss" && input.stage != "wiener" && input.stage != "loose") {
            given["stage"].reject("one that the chain supplies: gauss, wiener, loose, tight, mp2, mp3 or masked");
        }
        input.rebin = parse_rebin(given["rebin"]);
        input.is_relative = given.has("relative") && given["relative"].flag();
        input.is_noise = given.has("noise") && given["noise"].flag();
    }
    input.scale = given.has("scale") || !input.is_mask() ? static_cast<float>(given["scale"].positive()) : 1;
    return input;
}

Conventions parse_conventions(std::string const& json)
{
    Setting const given = Setting::from_json(json);
    given.allow(
        {"inputs", "axes", "ticks_per_slice", "cut", "least_noise_electrons", "most_noise_electrons", "refinement"});
    if (given["ticks_per_slice"].number() != ticks_per_slice) {
        given["ticks_per_slice"].reject("4, which is the only rebinning that the chain supplies");
    }
    Conventions parsed{.use = {},
                       .slices_first = given["axes"].choice<bool>({{"row,slice", false}, {"slice,row", true}}),
                       .cut = given["cut"].number(1e-6, 1 - 1e-6),
                       .json = given.to_json()};
    for (Setting const& input : given["inputs"].items()) {
        parsed.use.inputs.push_back(parse_input(input));
    }
    auto const take = [&](std::string const& key, float& value) {
        value = given.has(key) ? static_cast<float>(given[key].positive()) : value;
    };
    take("least_noise_electrons", parsed.use.least_noise);
    take("most_noise_electrons", parsed.use.most_noise);
    if (given.has("refinement")) {
        Setting const refinement = given["refinement"].allow({"most_correction", "weights"});
        parsed.use.most_correction = static_cast<float>(refinement["most_correction"].positive());
        for (Setting const& weight : refinement["weights"].items()) {
            parsed.use.refinement.push_back(static_cast<float>(weight.number(-1e6, 1e6)));
        }
        std::string const hash =
            sha256(std::as_bytes(std::span(parsed.use.refinement))); // stands for them in a provenance
        parsed.json =
            given.patched(Setting::from_json(fmt::format(R"({{"refinement": {{"weights": "{}"}}}})", hash))).to_json();
    }
    return parsed;
}

std::optional<Conventions> conventions_beside(std::filesystem::path const& model)
{
    std::filesystem::path const path = model.string() + ".json";
    if (std::error_code ignored; !std::filesystem::exists(path, ignored)) {
        return std::nullopt;
    }
    note_source(path);
    return in_context(path.string(), [&] { return parse_conventions(read_text(path)); });
}

Model assemble(Graph graph, Conventions conventions, FileIdentity file)
{
    if (graph.input_channels() != std::ssize(conventions.use.inputs)) {
        refuse("the network takes {} inputs, but its conventions name {}", graph.input_channels(),
               conventions.use.inputs.size());
    }
    if (conventions.slices_first) {
        graph = graph.transposed();
    }
    graph.fitting_extent({1, 1}); // refuse now what would fail on the first frame
    return {std::move(graph), std::move(conventions.use), conventions.cut, std::move(file), conventions.json};
}

std::shared_ptr<OnnxRuntime const> hand_over(std::filesystem::path const& path, onnx_file::Content const& content,
                                             int threads)
{
    auto runtime = in_context(content.obstacle + "; and ONNX Runtime cannot run it either",
                              [&] { return std::make_shared<OnnxRuntime const>(path, content.signature, threads); });
    warn(fmt::format("{} runs in {} on the CPU, which is slower than our own executor. In that, {}", path.string(),
                     OnnxRuntime::name(), content.obstacle));
    return runtime;
}

} // namespace

Model read_model(std::filesystem::path const& path, int threads)
{
    FileIdentity const file = identify_file(path);
    std::optional<Conventions> conventions = conventions_beside(path);
    return in_context(path.string(), [&] {
        if (InputFile const content(path); content.size() >= 2 && as_text(content.read(0, 2).bytes()) == "PK") {
            Conventions const given = conventions.value_or(Conventions());
            return assemble(
                torchscript::read_graph(torchscript::list_members(path), static_cast<int>(given.use.inputs.size())),
                given, file);
        }
        onnx_file::Content content = onnx_file::read(path);
        if (!conventions && content.conventions) {
            conventions =
                in_context("its metadata \"wirespeed\"", [&] { return parse_conventions(*content.conventions); });
        }
        if (!conventions && content.graph.input_channels() != std::ssize(Conventions().use.inputs)) {
            refuse("the network takes {} inputs, and does not say which; name them in its metadata \"wirespeed\" or in "
                   "{}.json",
                   content.graph.input_channels(), path.filename().string());
        }
        if (!conventions) {
            warn(fmt::format("{} does not state its inputs, so it is fed as SPNG would feed it", path.string()));
        }
        content.signature.slices_first = conventions.value_or(Conventions()).slices_first;
        Model model = assemble(std::move(content.graph), conventions.value_or(Conventions()), file);
        for (std::filesystem::path const& name : content.weight_files) {
            model.weight_files[name] = identify_file(path.parent_path() / name);
        }
        model.runtime = content.obstacle.empty() ? nullptr : hand_over(path, content, threads);
        return model;
    });
}

} // namespace wirespeed
