#pragma once

#include "backend/cuda/convolution.hpp"
#include "backend/cuda/narrow_convolution.hpp"
#include "network/model.hpp"

#include <variant>

namespace wirespeed::cuda {

/// A model on the current card, ready to run on images of any size. One thread at a time may use it.
class Network {
  public:
    /// The network laid out for one size of image. Its memory is its tensors, then its scratch.
    struct Sized {
        std::vector<Schedule> bands;
        std::size_t tensor_bytes = 0;
        std::size_t scratch_bytes = 0;

        std::size_t bytes() const { return tensor_bytes + scratch_bytes; }
    };

    Network(std::shared_ptr<Model const> model, bool is_half);

    Model const& model() const { return *model_; }
    bool is_half() const { return is_half_; }
    bool uses_cudnn() const { return cudnn_ != nullptr; }

    /// In bands of rows if it would take more than `most_bytes` otherwise. It may still take more.
    Sized lay_out(Extent image, std::size_t most_bytes) const;

    void run(cudaStream_t stream, Sized const& sized, Schedule const& band, Arena arena) const;

  private:
    struct Scaling {
        Buffer scale;
        Buffer shift;
        std::optional<float> epsilon; ///< for a per-image normalisation
    };

    struct Depthwise {
        explicit Depthwise(layer::Convolution const& convolution);

        Buffer weights;
        Buffer bias;
        DepthwiseView view;
    };

    Sized measure(std::vector<Schedule> bands) const;
    void scale(cudaStream_t stream, Scaling const& scaling, Schedule::Step const& step, Arena arena,
               std::span<std::byte> scratch) const;
    std::size_t element_size() const { return is_half_ ? 2 : 4; }

    std::shared_ptr<Model const> model_;
    bool is_half_;
    Program program_;
    std::vector<std::variant<Convolution, NarrowConvolution, Depthwise, Scaling, layer::GlobalMean>> steps_;
    int widest_ = 0; ///< channels
    Cudnn cudnn_;    ///< null if no layer needs it, which saves time at the start and memory
};

} // namespace wirespeed::cuda
