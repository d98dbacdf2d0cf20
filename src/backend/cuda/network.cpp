#include "backend/cuda/network.hpp"

#include "core/arithmetic.hpp"
#include "core/overloaded.hpp"

#include <algorithm>

namespace wirespeed::cuda {
namespace {

LoweringOptions lowering_for(bool is_half)
{
    return {.channel_multiple = Arena::channel_multiple,
            .gathers = [=](auto const&... shape) { return is_half && NarrowConvolution::suits(shape...); }};
}

std::vector<float> by_taps(layer::Convolution const& depthwise)
{
    std::size_t const taps = depthwise.kernel.area();
    std::vector<float> weights(depthwise.weights.size());
    for (std::size_t index = 0; index < weights.size(); ++index) {
        weights[index % taps * depthwise.out_channels + index / taps] = depthwise.weights[index];
    }
    return weights;
}

} // namespace

Network::Depthwise::Depthwise(layer::Convolution const& convolution)
    : weights(upload(by_taps(convolution))), bias(upload(convolution.bias)),
      view{convolution.kernel, convolution.stride, convolution.padding, weights.as<float>(), bias.as<float>()}
{
}

Network::Network(std::shared_ptr<Model const> model, bool is_half)
    : model_(std::move(model)), is_half_(is_half), program_(lower(model_->graph, lowering_for(is_half))),
      widest_(std::ranges::max(program_.tensors, {}, &Program::Tensor::channels).channels)
{
    auto const add_scaling = [&](layer::Affine const& affine, std::optional<float> epsilon) {
        steps_.emplace_back(Scaling{upload(affine.scale), upload(affine.shift), epsilon});
    };
    for (Program::Step const& step : program_.steps) {
        auto const add_convolution = [&](layer::Convolution const& layer) {
            if (layer.is_depthwise) {
                steps_.emplace_back(Depthwise(layer));
                return;
            }
            if (lowering_for(is_half).gathers(layer, layer.in_channels, static_cast<int>(step.sources.size()))) {
                steps_.emplace_back(NarrowConvolution(layer));
                return;
            }
            steps_.emplace_back(Convolution(layer, step.activation == Activation::relu(), is_half));
            cudnn_ = cudnn_ ? std::move(cudnn_) : new_cudnn();
        };
        std::visit(Overloaded{add_convolution, [&](layer::Affine const& affine) { add_scaling(affine, std::nullopt); },
                              [&](layer::ImageNorm const& norm) { add_scaling(norm.learnt, norm.epsilon); },
                              [&](layer::GlobalMean const& mean) { steps_.emplace_back(mean); }},
                   step.operation);
    }
}

Network::Sized Network::lay_out(Extent image, std::size_t most_bytes) const
{
    Sized whole = measure({Schedule(model_->graph, program_, image)});
    if (whole.bytes() <= most_bytes) {
        return whole;
    }
    std::size_t const room = most_bytes - std::min(most_bytes, whole.scratch_bytes);
    return measure(schedule_in_bands(model_->graph, program_, image, room / element_size()));
}

Network::Sized Network::measure(std::vector<Schedule> bands) const
{
    std::size_t scratch = model_->graph.sees_whole_image() ? 2 * sizeof(float) * widest_ + moments_size(widest_) : 0;
    for (Schedule const& band : bands) {
        for (std::size_t index = 0; index < steps_.size(); ++index) {
            if (auto const* const convolution = std::get_if<Convolution>(&steps_[index])) {
                scratch = std::max(scratch, convolution->scratch_size(cudnn_.get(), band.steps[index]));
            }
        }
    }
    std::size_t const tensors = round_up(arena_size(bands) * element_size(), 256);
    return {std::move(bands), tensors, scratch};
}

void Network::run(cudaStream_t stream, Sized const& sized, Schedule const& band, Arena arena) const
{
    std::span const scratch(static_cast<std::byte*>(arena.data) + sized.tensor_bytes, sized.scratch_bytes);
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        Schedule::Step const& step = band.steps[index];
        std::visit(
            Overloaded{[&](Convolution const& wide) { wide.run(cudnn_.get(), stream, step, arena, scratch); },
                       [&](NarrowConvolution const& narrow) { narrow.run(stream, step, arena); },
                       [&](Depthwise const& depthwise) { convolve_depthwise(stream, arena, step, depthwise.view); },
                       [&](Scaling const& scaling) { scale(stream, scaling, step, arena, scratch); },
                       [&](layer::GlobalMean const&) {
                           average_image(stream, arena, step.sources.front().tensor, scratch.data(), step.output);
                       }},
            steps_[index]);
    }
}

void Network::scale(cudaStream_t stream, Scaling const& scaling, Schedule::Step const& step, Arena arena,
                    std::span<std::byte> scratch) const
{
    AffineView affine{scaling.scale.as<float>(), scaling.shift.as<float>()};
    if (scaling.epsilon) {
        auto* const floats = reinterpret_cast<float*>(scratch.data());
        AffineView const measured{floats, floats + widest_};
        measure_image(stream, arena, step.sources.front().tensor, affine, *scaling.epsilon, measured.shift + widest_,
                      measured);
        affine = measured;
    }
    gather_and_scale(stream, arena, step, affine);
}

} // namespace wirespeed::cuda
