#pragma once

#include "network/graph.hpp"
#include "network/torchscript/call.hpp"

#include <vector>

namespace wirespeed::torchscript {

/// Turns PyTorch's operators on images into the nodes of a graph.
class Recorder {
  public:
    explicit Recorder(int input_channels);

    static Value input() { return {Image{std::make_shared<int>(0)}}; }

    /// Refuses, by name, an operator or an option that no layer has.
    Value apply(Call const& call);

    Graph finish(Value const& result) const { return graph_.ending_at(*result.image().node); }

    /// Counts a step of the code that is run. It refuses far more than any network takes, since calls can multiply.
    void count_step();

  private:
    int steps_ = 0;
    Value record(std::string const& name, Call const& call);
    Value add(Layer layer, List const& images);
    Value size(Call const& call) const;
    Value convolve(Call const& call);
    Value normalise(Call const& call);
    Value pool(Call const& call);
    Value enlarge(Value const& image, Resampling kind, Value const& size, Value const& factor);
    Value interpolate(Call const& call);
    Value pad(Call const& call);
    Value frozen_pad(Call const& call);
    Value join(Call const& call);
    Value sum(Call const& call);

    Number length(int node, int Extent::*axis) const;

    /// An earlier image that has this size, whatever the size of the input.
    std::optional<Value> image_of_size(std::valarray<double> const& height, std::valarray<double> const& width) const;

    Graph graph_;
    std::vector<std::vector<Extent>> extents_; ///< [probe][node]
};

} // namespace wirespeed::torchscript
