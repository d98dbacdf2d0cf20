#include "io/frame_writer.hpp"

#include <fmt/core.h>

#include <array>

namespace wirespeed {

FrameWriter::FrameWriter(std::filesystem::path const& path, std::string tag, std::pmr::memory_resource* memory)
    : archive_(create_archive(path)), tag_(std::move(tag)), memory_(memory)
{
}

EncodedFrame FrameWriter::encode(ChargeFrame const& frame) const
{
    NpyArray dense(ElementType::of<float>(), {frame.rows(), frame.ticks}, memory_);
    frame.fill({dense.elements<float>().data(), frame.rows(), frame.ticks});
    return encode(frame.info, std::move(dense));
}

EncodedFrame FrameWriter::encode(FrameInfo const& info, Samples const& samples) const
{
    return samples.visit([&]<class T>(T const* source) {
        NpyArray dense(ElementType::of<T>(), {samples.rows, samples.ticks}, memory_);
        T* target = dense.elements<T>().data();
        for (int row = 0; row < samples.rows; ++row) {
            for (int tick = 0; tick < samples.ticks; ++tick) {
                *target++ = source[row * samples.row_stride + tick * samples.tick_stride];
            }
        }
        return encode(info, std::move(dense));
    });
}

EncodedFrame FrameWriter::encode(FrameInfo const& info, NpyArray samples) const
{
    EncodedFrame members;
    auto const add = [&](std::string_view kind, std::string_view tag, NpyArray array) {
        members.push_back(
            archive_->pack(fmt::format("{}_{}_{}.npy", kind, tag, info.number), std::move(array).into_file()));
    };
    add("frame", tag_, std::move(samples));
    add("channels", tag_, NpyArray::of<std::int32_t>(info.channels, {std::ssize(info.channels)}));
    std::array const tickinfo = {info.time_ns, info.tick_ns, static_cast<double>(info.first_tick)};
    add("tickinfo", tag_, NpyArray::of<double>(tickinfo, {3}));
    for (ChannelMask const& mask : info.masks) {
        std::vector<std::int32_t> rows;
        for (MaskedSpan const& span : mask.spans) {
            rows.insert(rows.end(), {span.channel, span.first_tick, span.end_tick});
        }
        add("chanmask", mask.name, NpyArray::of<std::int32_t>(rows, {std::ssize(mask.spans), 3}));
    }
    return members;
}

void FrameWriter::append(EncodedFrame const& frame)
{
    for (PackedMember const& member : frame) {
        archive_->append(member);
    }
}

} // namespace wirespeed
