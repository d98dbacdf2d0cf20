#pragma once

#include "network/model.hpp"
#include "runtime/gpu/driver.hpp"

#include <optional>
#include <variant>

namespace wirespeed::gpu {

/// A model on a card, ready to run on images of any size. One thread at a time may use it.
class Network {
  public:
    /// The network laid out for one size of image. Its memory is its tensors, then its scratch.
    struct Sized {
        std::vector<Schedule> bands;
        std::size_t tensor_bytes = 0;
        std::size_t scratch_bytes = 0;

        std::size_t bytes() const { return tensor_bytes + scratch_bytes; }
    };

    Network(Driver& driver, std::shared_ptr<Model const> model, bool is_half);

    Model const& model() const { return *model_; }
    bool is_half() const { return is_half_; }

    /// In bands of rows if it would take more than `most_bytes` otherwise. It may still take more.
    Sized lay_out(Extent image, std::size_t most_bytes) const;

    /// With its memory from `start` onwards in the queue's arena.
    Tensors tensors(Queue queue, Sized const& sized, Offset start) const;
    /// The band's steps from `first` up to `end`.
    void run(Tensors const& tensors, Schedule const& band, std::size_t first, std::size_t end) const;

    // These two are for a caller that would run a step itself, as it makes the input or uses the logits. They give
    // nothing unless that step is a narrow convolution.

    /// It alone reads the input, and reads it as it is.
    std::optional<NarrowLaunch> first_step(Tensors const& tensors, Schedule const& band) const;
    /// It writes the logits.
    std::optional<NarrowLaunch> last_step(Tensors const& tensors, Schedule const& band) const;

  private:
    struct Scaling {
        Offset scale;
        Offset shift;
        std::optional<float> epsilon; ///< for a per-image normalisation
    };

    struct Depthwise {
        layer::Convolution const* layer;
        Offset weights;
        Offset bias;
    };

    std::optional<NarrowLaunch> narrow_step(Tensors const& tensors, Schedule const& band, std::size_t index) const;
    void run_on_host(Tensors const& tensors, Schedule const& whole) const;
    Sized measure(std::vector<Schedule> bands) const;
    void scale(Tensors const& tensors, Scaling const& scaling, Schedule::Step const& step) const;
    void convolve(Tensors const& tensors, Depthwise const& depthwise, Schedule::Step const& step) const;
    std::size_t element_size() const { return is_half_ ? 2 : 4; }

    std::shared_ptr<Model const> model_;
    bool is_half_;
    Program program_;
    std::vector<std::variant<std::unique_ptr<Convolution>, Depthwise, Scaling, layer::GlobalMean>> steps_;
    Buffer weights_; ///< of the steps that are not the driver's
    int widest_ = 0; ///< channels
};

/// A network with its memory from `start` onwards in an arena.
struct PlacedNetwork {
    Network const& network;
    Network::Sized sized;
    Offset start;
};

} // namespace wirespeed::gpu
