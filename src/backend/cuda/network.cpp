#include "backend/cuda/network.hpp"

#include "core/overloaded.hpp"

#include <algorithm>
#include <utility>

namespace wirespeed::cuda {

Network::Network(std::shared_ptr<Model const> model, bool is_half)
    : model_(std::move(model)), is_half_(is_half),
      program_(lower(model_->graph, {.channel_multiple = Arena::channel_multiple, .convolutions_gather = false})),
      widest_(std::ranges::max(program_.tensors, {}, &Program::Tensor::channels).channels)
{
    auto const add_scaling = [&](layer::Affine const& affine, std::optional<float> epsilon) {
        steps_.emplace_back(Scaling{upload(affine.scale), upload(affine.shift), epsilon});
    };
    for (Program::Step const& step : program_.steps) {
        std::visit(Overloaded{[&](layer::Convolution const& layer) {
                                  steps_.emplace_back(Convolution(layer, step.relu, is_half));
                              },
                              [&](layer::Affine const& affine) { add_scaling(affine, std::nullopt); },
                              [&](layer::ImageNorm const& norm) { add_scaling(norm.learnt, norm.epsilon); }},
                   step.operation);
    }
}

std::shared_ptr<Network::Sized const> Network::prepare(Extent image, cudaStream_t stream, NetworkMemory& memory) const
{
    if (!memory.cudnn) {
        memory.cudnn = new_cudnn(stream);
    }
    auto sized = sizes_.get(image, [&] { return lay_out(image, memory.cudnn.get()); });
    memory.scratch.reserve(sized->scratch_bytes, device_memory());
    memory.measured.reserve(2 * sizeof(float) * widest_, device_memory());
    return sized;
}

std::shared_ptr<Network::Sized> Network::lay_out(Extent image, cudnnHandle_t cudnn) const
{
    Schedule schedule(model_->graph, program_, image);
    std::size_t scratch = moments_size(widest_);
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        if (auto const* const convolution = std::get_if<Convolution>(&steps_[index])) {
            scratch = std::max(scratch, convolution->scratch_size(cudnn, schedule.steps[index]));
        }
    }
    std::size_t const arena = schedule.arena_size * (is_half_ ? 2 : 4);
    return std::make_shared<Sized>(Sized{std::move(schedule), arena, scratch});
}

void Network::run(Schedule const& schedule, cudaStream_t stream, Arena arena, NetworkMemory const& memory) const
{
    for (std::size_t index = 0; index < steps_.size(); ++index) {
        Schedule::Step const& step = schedule.steps[index];
        if (auto const* const convolution = std::get_if<Convolution>(&steps_[index])) {
            convolution->run(memory.cudnn.get(), step, arena, memory.scratch);
            continue;
        }
        auto const& [scale, shift, epsilon] = std::get<Scaling>(steps_[index]);
        AffineView affine{scale.as<float>(), shift.as<float>()};
        if (epsilon) {
            AffineView const measured{memory.measured.as<float>(), memory.measured.as<float>() + widest_};
            measure_image(stream, arena, step.sources.front().tensor, affine, *epsilon, memory.scratch.data(),
                          measured);
            affine = measured;
        }
        gather_and_scale(stream, arena, step.sources, affine, step.addend ? &*step.addend : nullptr,
                         program_.steps[index].relu, step.output);
    }
}

} // namespace wirespeed::cuda
