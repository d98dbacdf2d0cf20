#include "core/check.hpp"
#include "io/dense_frame.hpp"
#include "native/bindings.hpp"

namespace wirespeed::python {
namespace {

template <class T>
std::vector<T> records_of(nb::handle integers)
{
    auto const array = nb::cast<nb::ndarray<std::int32_t const, nb::c_contig, nb::device::cpu>>(integers);
    auto const* const first = reinterpret_cast<T const*>(array.data());
    return {first, first + array.nbytes() / sizeof(T)};
}

} // namespace

Samples samples_of(SampleArray const& array)
{
    bool const is_float = array.dtype() == nb::dtype<float>();
    if (!is_float && array.dtype() != nb::dtype<std::int16_t>()) {
        refuse("samples on a card must be int16 or float32");
    }
    bool const is_on_card = array.device_type() == nb::device::cuda::value;
    check_frame_size(array.shape_ptr()[0], array.shape_ptr()[1]);
    Samples samples{array.data(),
                    is_float ? SampleType::float32 : SampleType::int16,
                    static_cast<int>(array.shape(0)),
                    static_cast<int>(array.shape(1)),
                    array.stride(0),
                    array.stride(1),
                    is_on_card ? array.device_id() : -1};
    // The stride along an axis of one element is arbitrary.
    if (samples.ticks <= 1) {
        samples.tick_stride = 1;
    }
    if (samples.rows <= 1) {
        samples.row_stride = samples.tick_stride == 1 ? samples.ticks : 1;
    }
    return samples;
}

FrameInfo info_of(nb::handle header)
{
    FrameInfo info{nb::cast<int>(header.attr("number")), nb::cast<double>(header.attr("time_ns")),
                   nb::cast<double>(header.attr("tick_ns")), nb::cast<int>(header.attr("first_tick")),
                   records_of<std::int32_t>(header.attr("channels"))};
    for (auto const& [name, spans] : nb::cast<nb::dict>(header.attr("masks"))) {
        info.masks.push_back({nb::cast<std::string>(name), records_of<MaskedSpan>(spans)});
    }
    return info;
}

nb::dict fields_of(FrameInfo const& info)
{
    auto const copy = std::make_shared<FrameInfo const>(info);
    nb::dict masks;
    for (auto const& [name, spans] : copy->masks) {
        masks[nb::cast(name)] = view_of(reinterpret_cast<std::int32_t const*>(spans.data()), {spans.size(), 3}, copy);
    }
    nb::dict fields;
    fields["channels"] = view_of(copy->channels.data(), {copy->channels.size()}, copy);
    fields["number"] = info.number;
    fields["time_ns"] = info.time_ns;
    fields["tick_ns"] = info.tick_ns;
    fields["first_tick"] = info.first_tick;
    fields["masks"] = masks;
    return fields;
}

void check_rows(FrameInfo const& info, std::size_t rows)
{
    if (info.channels.size() != rows) {
        refuse("frame {} has {} rows of samples, but {} channels", info.number, rows, info.channels.size());
    }
}

nb::capsule keeper_of(std::shared_ptr<void const> kept)
{
    using Kept = std::shared_ptr<void const>;
    return {new Kept(std::move(kept)), [](void* held) noexcept { delete static_cast<Kept*>(held); }};
}

NumpyArray view_of(Samples const& samples, std::shared_ptr<void const> owner)
{
    return {const_cast<void*>(samples.data),
            {static_cast<std::size_t>(samples.rows), static_cast<std::size_t>(samples.ticks)},
            keeper_of(std::move(owner)),
            {samples.row_stride, samples.tick_stride},
            samples.type == SampleType::float32 ? nb::dtype<float>() : nb::dtype<std::int16_t>()};
}

NumpyArray to_numpy(NpyArray array)
{
    auto const owner = std::make_shared<NpyArray const>(std::move(array));
    std::vector<std::size_t> const shape(owner->shape().begin(), owner->shape().end());
    return owner->visit([&]<class T>(std::span<T> values) {
        return NumpyArray(values.data(), shape.size(), shape.data(), keeper_of(owner), nullptr,
                          owner->type().kind == 'b' ? nb::dtype<bool>() : nb::dtype<T>());
    });
}

} // namespace wirespeed::python
