#include "network/model.hpp"

#include "core/check.hpp"
#include "network/torchscript/reader.hpp"

namespace wirespeed {

Model read_model(std::filesystem::path const& path)
{
    FileIdentity file = identify_file(path);
    return in_context(path.string(), [&] {
        std::vector<NetworkInput> inputs = {{"loose", Rebin::maximum, 0.00025F}, {"mp2"}, {"mp3"}};
        Graph graph = torchscript::read_graph(path, static_cast<int>(inputs.size())).transposed();
        graph.fitting_extent({1, 1}); // refuse now what would fail on the first frame
        return Model{std::move(graph), std::move(inputs), 0.5, std::move(file)};
    });
}

} // namespace wirespeed
