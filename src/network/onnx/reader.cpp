#include "network/onnx/reader.hpp"

#include "core/check.hpp"
#include "io/file.hpp"
#include "network/onnx/attributes.hpp"
#include "network/onnx/importer.hpp"

#include <algorithm>

namespace wirespeed::onnx_file {
namespace {

ImageInput image_input(onnx::GraphProto const& graph)
{
    onnx::ValueInfoProto const* image = nullptr;
    for (onnx::ValueInfoProto const& input : graph.input()) {
        if (std::ranges::count(graph.initializer(), input.name(), &onnx::TensorProto::name) > 0) {
            continue;
        }
        if (image != nullptr) {
            refuse("it has a second input, \"{}\", but the chain supplies one image", input.name());
        }
        image = &input;
    }
    auto const declared = [&](int axis) {
        return static_cast<int>(
            std::clamp<std::int64_t>(image->type().tensor_type().shape().dim(axis).dim_value(), 0, 1 << 20));
    };
    if (image == nullptr || image->type().tensor_type().shape().dim_size() != 4 || declared(1) < 1) {
        refuse("its input must be an image: [batch][channel][height][width], with a fixed number of channels");
    }
    return {image->name(), declared(1), {declared(2), declared(3)}};
}

void list_weight_files(onnx::GraphProto const& graph, std::set<std::filesystem::path>& files)
{
    for (onnx::TensorProto const& tensor : graph.initializer()) {
        files.insert(external_location(tensor));
    }
    for (onnx::NodeProto const& node : graph.node()) {
        for (onnx::AttributeProto const& attribute : node.attribute()) {
            files.insert(external_location(attribute.t()));
            list_weight_files(attribute.g(), files);
        }
    }
    files.erase("");
}

} // namespace

Content read(std::filesystem::path const& path)
{
    Buffer const bytes = read_file(path);
    onnx::ModelProto model;
    if (!model.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) || !model.has_graph()) {
        refuse("it is neither an ONNX nor a TorchScript file, or it is cut short");
    }
    ImageInput const input = image_input(model.graph());
    if (model.graph().output_size() != 1) {
        refuse("the network must have one output, which is an image");
    }
    Content content{.graph = Graph(input.channels),
                    .signature = {input.name, model.graph().output(0).name(), input.channels, input.size}};
    list_weight_files(model.graph(), content.weight_files);
    for (auto const& entry : model.metadata_props()) {
        if (entry.key() == "wirespeed") {
            content.conventions = entry.value();
        }
    }
    try {
        content.graph = import_graph(model, input, path.parent_path());
    } catch (InputError const& error) {
        content.obstacle = error.what();
    }
    return content;
}

} // namespace wirespeed::onnx_file
