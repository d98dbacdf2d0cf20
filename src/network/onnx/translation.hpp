#pragma once

#include "network/onnx/attributes.hpp"
#include "network/onnx/importer.hpp"

#include <functional>
#include <set>

namespace wirespeed::onnx_file {

/// A file works out paddings and sizes from its images' shapes. To recognise what it means, that is done for several
/// sizes of input at once. The first probe has the size that the file declares. No pooling drops a line of the second.
inline constexpr int probe_count = 24;
inline constexpr int even_probe = 1;

/// A small tensor at each probe; or just one, if it is the same at all.
using Probed = std::vector<Tensor>;

inline Tensor const& at_probe(Probed const& tensors, int probe)
{
    return tensors[probe % tensors.size()];
}

/// The graph that a file's nodes have made so far, and what each of their names stands for: an image, which is a node
/// of that graph; a constant; or a tensor that was worked out from shapes.
class Translation {
  public:
    Translation(onnx::GraphProto const& graph, ImageInput const& input, std::filesystem::path folder);

    /// Takes the file's next node in hand, and notes what its output stands for.
    void translate(onnx::NodeProto const& node);
    Graph ending_at(std::string const& output) const;

    // These are about the node in hand, and its input at a position.
    onnx::NodeProto const& proto() const { return *node_; }
    /// Its name; empty if it is left out.
    std::string input(int position) const { return position < node_->input_size() ? node_->input(position) : ""; }
    bool is_image(int position) const { return images_.contains(input(position)); }
    int image(int position) const;
    /// An empty tensor if the input is left out.
    Probed probed(int position) const;
    Tensor constant(int position) const;
    /// The earliest image that has the size `wanted(probe)` at each of these probes, but for any that the first input
    /// does not fit.
    int image_of_size(std::function<Extent(int probe)> const& wanted, int first_probe, int end_probe) const;

    /// Returns the new image.
    int add(Layer layer, std::vector<int> inputs);
    int channels(int image) const { return graph_.nodes()[image].channels; }
    /// Whether it has one pixel, which stands for the whole input.
    bool is_global(int image) const { return globals_.contains(image); }
    /// Of each image.
    std::vector<Extent> const& extents(int probe) const { return extents_[probe]; }
    bool has_fixed_size() const { return has_fixed_size_; }

  private:
    void take_constant(Attributes& attributes);
    Probed fold_node(Attributes& attributes) const;
    Probed shape_of(int node, Attributes& attributes) const;

    std::filesystem::path folder_;
    onnx::NodeProto const* node_ = nullptr;
    Graph graph_;
    bool has_fixed_size_;
    std::vector<std::vector<Extent>> extents_; ///< [probe][node]
    std::map<std::string, int> images_;
    std::set<int> globals_;
    std::map<std::string, Probed> folded_;
    std::map<std::string, onnx::TensorProto const*> constants_;
};

} // namespace wirespeed::onnx_file
