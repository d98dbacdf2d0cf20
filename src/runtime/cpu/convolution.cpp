#include "runtime/cpu/convolution.hpp"

#include <omp.h>
#include <oneapi/dnnl/dnnl.hpp>

#include <algorithm>

namespace wirespeed::cpu {
namespace {

using Description = dnnl::memory::desc;
using Format = dnnl::memory::format_tag;

constexpr auto real = dnnl::memory::data_type::f32;

/// Keeps oneDNN on this thread, without changing what the host program's own OpenMP code gets.
class OneThread {
  public:
    OneThread() { omp_set_num_threads(1); }
    OneThread(OneThread const&) = delete;
    OneThread& operator=(OneThread const&) = delete;
    ~OneThread() { omp_set_num_threads(before_); }

  private:
    int before_ = omp_get_max_threads();
};

/// Wide layers lie deep in a network, where images are small and large tiles would overhang them.
Extent choose_tile(layer::Convolution const& convolution)
{
    int const widest =
        std::max(convolution.in_channels * static_cast<int>(convolution.stride.area()), convolution.out_channels);
    return widest <= 64 ? Extent{16, 48} : Extent{10, 24};
}

} // namespace

struct TileConvolution::Primitive {
    dnnl::engine engine{dnnl::engine::kind::cpu, 0};
    dnnl::convolution_forward::primitive_desc description;
    dnnl::convolution_forward convolution;
    dnnl::memory weights;
    dnnl::memory bias;
};

TileConvolution::TileConvolution(layer::Convolution const& convolution)
    : output_tile_(choose_tile(convolution)),
      input_tile_{(output_tile_.height - 1) * convolution.stride.height + convolution.kernel.height,
                  (output_tile_.width - 1) * convolution.stride.width + convolution.kernel.width},
      primitive_(std::make_unique<Primitive>())
{
    OneThread const confined;
    dnnl::engine const& engine = primitive_->engine;
    dnnl::memory::dims weight_shape = {convolution.out_channels, convolution.in_channels, convolution.kernel.height,
                                       convolution.kernel.width};
    if (convolution.is_depthwise) { // a group for each channel
        weight_shape.insert(weight_shape.begin() + 1, 1);
    }
    Description const input({1, convolution.given_channels(), input_tile_.height, input_tile_.width}, real,
                            Format::nhwc);
    Description const output({1, convolution.out_channels, output_tile_.height, output_tile_.width}, real,
                             Format::nhwc);
    Description const weights(weight_shape, real, Format::any);
    Description const bias({convolution.out_channels}, real, Format::x);
    dnnl::memory::dims const stride = {convolution.stride.height, convolution.stride.width};
    dnnl::memory::dims const no_padding = {0, 0};
    dnnl::primitive_attr attributes;
    attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);

    constexpr auto inference = dnnl::prop_kind::forward_inference;
    constexpr auto direct = dnnl::algorithm::convolution_direct;
#if DNNL_VERSION_MAJOR >= 3
    primitive_->description = {engine, inference, direct,     input,      weights,   bias,
                               output, stride,    no_padding, no_padding, attributes};
#else
    primitive_->description = {
        {inference, direct, input, weights, bias, output, stride, no_padding, no_padding}, attributes, engine};
#endif
    primitive_->convolution = dnnl::convolution_forward(primitive_->description);

    dnnl::stream stream(engine);
    auto const rearranged = [&](std::vector<float> const& values, Description const& given, Description const& wanted) {
        dnnl::memory source(given, engine, const_cast<float*>(values.data()));
        dnnl::memory target(wanted, engine);
        dnnl::reorder(source, target).execute(stream, source, target);
        stream.wait();
        return target;
    };
    primitive_->weights =
        rearranged(convolution.weights, {weight_shape, real, convolution.is_depthwise ? Format::goihw : Format::ohwi},
                   primitive_->description.weights_desc());
    primitive_->bias = rearranged(convolution.bias, bias, bias);
}

TileConvolution::TileConvolution(TileConvolution&&) noexcept = default;
TileConvolution& TileConvolution::operator=(TileConvolution&&) noexcept = default;
TileConvolution::~TileConvolution() = default;

void TileConvolution::run(float const* input, float* output, Buffer& scratch) const
{
    OneThread const confined;
    auto const& [engine, description, convolution, weights, bias] = *primitive_;
    scratch.reserve(description.scratchpad_desc().get_size());
    dnnl::stream stream(engine);
    convolution.execute(stream, {{DNNL_ARG_SRC, {description.src_desc(), engine, const_cast<float*>(input)}},
                                 {DNNL_ARG_WEIGHTS, weights},
                                 {DNNL_ARG_BIAS, bias},
                                 {DNNL_ARG_DST, {description.dst_desc(), engine, output}},
                                 {DNNL_ARG_SCRATCHPAD, {description.scratchpad_desc(), engine, scratch.data()}}});
    stream.wait();
}

} // namespace wirespeed::cpu
