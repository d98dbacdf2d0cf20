#include "network/onnx/importer.hpp"

#include "core/check.hpp"
#include "network/onnx/translation.hpp"

namespace wirespeed::onnx_file {

Graph import_graph(onnx::ModelProto const& model, ImageInput const& input, std::filesystem::path const& folder)
{
    for (auto const& operators : model.opset_import()) {
        require(!operators.domain().empty() || operators.version() >= 11, "an operator set older than 11");
    }
    Translation translation(model.graph(), input, folder);
    for (onnx::NodeProto const& node : model.graph().node()) {
        in_context(fmt::format("{} \"{}\"", node.op_type(), node.name()), [&] { translation.translate(node); });
    }
    Graph graph = translation.ending_at(model.graph().output(0).name());
    graph.fitting_extent({1, 1});
    return graph;
}

} // namespace wirespeed::onnx_file
