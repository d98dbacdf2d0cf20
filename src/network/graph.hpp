#pragma once

#include "network/activation.hpp"
#include "network/extent.hpp"

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

namespace wirespeed {

/// What a network can be made of. A layer takes one image unless it says otherwise.
namespace layer {

struct Input {
    int channels;
};

/// A cross-correlation over a border of zeros.
struct Convolution {
    int in_channels = 0;
    int out_channels = 0;
    Extent kernel;
    Extent stride{1, 1};
    Extent padding;
    std::vector<float> weights; ///< [out][height][width][in]
    std::vector<float> bias;    ///< [out]
    bool is_depthwise = false;  ///< each channel is made from the same one alone, and `in_channels` is 1

    /// Of the image that it reads.
    int given_channels() const { return is_depthwise ? out_channels : in_channels; }

    /// From weights as PyTorch and ONNX store them: `shape` is [out][in][height][width]. An empty `bias` means zeros.
    static Convolution from_planar(std::vector<std::int64_t> const& shape, std::vector<float> const& planar,
                                   std::vector<float> bias);

    std::size_t weight_index(int out, int y, int x, int in) const
    {
        return ((static_cast<std::size_t>(out) * kernel.height + y) * kernel.width + x) * in_channels + in;
    }
};

/// scale * x + shift, for each channel.
struct Affine {
    std::vector<float> scale;
    std::vector<float> shift;

    /// Batch normalisation by stored statistics, after which `learnt` applies.
    static Affine normalising(Affine learnt, std::vector<float> const& mean, std::vector<float> const& variance,
                              double epsilon);
};

/// Normalises each channel by its mean and biased variance over this image, then applies `learnt`.
struct ImageNorm {
    Affine learnt;
    float epsilon;
};

/// The mean of each channel over the whole image, as one pixel.
struct GlobalMean {};

/// Only at the end.
struct Sigmoid {};

/// Pooling halves the image. The others double it or, given a second image, bring it to that one's size.
struct Resample {
    Resampling kind;
};

/// Centres the first image on zeros of the second one's size. An odd line of padding goes last.
struct PadToMatch {};

/// The channels of any number of images, in order.
struct Join {};

/// The sum of two images.
struct Add {};

/// Their product.
struct Multiply {};

/// Only before the final Sigmoid: spreads a pixel's channels over a square of `block` x `block` pixels.
struct DepthToSpace {
    int block;
    bool by_columns = false; ///< or else by rows
};

} // namespace layer

using Layer = std::variant<layer::Input, layer::Convolution, layer::Affine, layer::ImageNorm, layer::GlobalMean,
                           Activation, layer::Sigmoid, layer::Resample, layer::PadToMatch, layer::Join, layer::Add,
                           layer::Multiply, layer::DepthToSpace>;

struct Node {
    Layer layer;
    std::vector<int> inputs; ///< earlier nodes
    int channels = 0;        ///< of the result

    /// The inputs whose values it reads: not one that only lends its size.
    std::vector<int> sources() const;
};

/// The size of `node`'s result, given that of every earlier node. It is empty if they do not fit together.
Extent result_extent(Node const& node, std::vector<Extent> const& earlier);

/// A network, as its model file defines it. Node 0 is the input, and the last node is the result.
class Graph {
  public:
    explicit Graph(int input_channels);

    /// Returns the new node. Refuses channel counts that do not fit together, and weights that are not finite.
    int add(Layer layer, std::vector<int> inputs);

    std::vector<Node> const& nodes() const { return nodes_; }
    int input_channels() const { return nodes_.front().channels; }

    /// Only what `result` needs. Refuses a network that does not end in one channel of probabilities.
    Graph ending_at(int result) const;

    /// The same network for images with their axes exchanged.
    Graph transposed() const;

    /// The size of each node's result, unless `image` is too small or leaves two branches unequal.
    std::optional<std::vector<Extent>> extents(Extent image) const;

    /// The smallest image, from `least` upwards, for which the network gives a result of the same size.
    Extent fitting_extent(Extent least) const;

    bool normalises_per_image() const;
    /// Whether any pixel of the result depends on all of the image.
    bool sees_whole_image() const;

    /// In the convolutions, for an image that fits.
    double multiply_adds(Extent image) const;

  private:
    std::vector<Node> nodes_;
};

} // namespace wirespeed
