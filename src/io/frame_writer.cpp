#include "io/frame_writer.hpp"

#include "io/npy.hpp"
#include "io/sparse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace wirespeed {
namespace {

Content content_of(NpyArray array)
{
    return Content::of(std::move(array).into_file());
}

/// The dense array is made a few rows at a time, which stay in the cache on their way to the file.
Content dense_content(std::shared_ptr<ChargeFrame const> const& frame)
{
    std::string const header = npy_header(ElementType::of<float>(), {frame->rows(), frame->ticks});
    auto const pour = [frame, header](Content::Sink const& sink) {
        sink(bytes_of(header));
        constexpr int samples_at_once = 1 << 17;
        Matrix<float> block(std::max(samples_at_once / std::max(frame->ticks, 1), 1), frame->ticks);
        auto roi = frame->rois.begin();
        float const* charge = frame->charge.data();
        for (int first = 0; first < frame->rows(); first += block.rows()) {
            MatrixView<float> const rows = block.view().row_range(0, std::min(block.rows(), frame->rows() - first));
            std::ranges::fill(rows.flat(), 0.F);
            for (; roi != frame->rois.end() && roi->row < first + rows.rows(); charge += roi++->ticks) {
                std::copy_n(charge, roi->ticks, &rows[roi->row - first][roi->first_tick]);
            }
            sink(std::as_bytes(rows.flat()));
        }
    };
    return {header.size() + sizeof(float) * frame->rows() * frame->ticks, pour};
}

} // namespace

FrameWriter::FrameWriter(std::filesystem::path const& path, FrameFormat format)
    : archive_(create_archive(path)), format_(std::move(format))
{
}

EncodedFrame FrameWriter::encode(ChargeFrame frame) const
{
    auto const held = std::make_shared<ChargeFrame const>(std::move(frame));
    int const number = held->info.number;
    EncodedFrame members;
    if (format_.is_sparse) {
        auto [sparseinfo, rois, charge] = to_sparse(*held);
        members = {pack("charge", format_.tag, number, content_of(std::move(charge))),
                   pack("rois", format_.tag, number, content_of(std::move(rois))),
                   pack("sparseinfo", format_.tag, number, content_of(std::move(sparseinfo)))};
    } else {
        members = {pack("frame", format_.tag, number, dense_content(held))};
    }
    describe(held->info, members);
    return members;
}

EncodedFrame FrameWriter::encode(FrameInfo const& info, Samples const& samples) const
{
    EncodedFrame members = samples.visit([&]<class T>(T const* source) {
        NpyArray dense(ElementType::of<T>(), {samples.rows, samples.ticks});
        T* target = dense.elements<T>().data();
        for (int row = 0; row < samples.rows; ++row) {
            for (int tick = 0; tick < samples.ticks; ++tick) {
                *target++ = source[row * samples.row_stride + tick * samples.tick_stride];
            }
        }
        return EncodedFrame{pack("frame", format_.tag, info.number, content_of(std::move(dense)))};
    });
    describe(info, members);
    return members;
}

PackedMember FrameWriter::pack(std::string_view kind, std::string_view tag, int number, Content content) const
{
    bool const compresses = kind != "charge"; // noisy floats, with no zeros between them
    return archive_->pack(fmt::format("{}_{}_{}.npy", kind, tag, number), std::move(content), compresses);
}

void FrameWriter::describe(FrameInfo const& info, EncodedFrame& members) const
{
    auto const add = [&](std::string_view kind, std::string_view tag, NpyArray array) {
        members.push_back(pack(kind, tag, info.number, content_of(std::move(array))));
    };
    add("channels", format_.tag, NpyArray::of<std::int32_t>(info.channels, {std::ssize(info.channels)}));
    std::array const tickinfo = {info.time_ns, info.tick_ns, static_cast<double>(info.first_tick)};
    add("tickinfo", format_.tag, NpyArray::of<double>(tickinfo, {3}));
    for (ChannelMask const& mask : info.masks) {
        std::vector<std::int32_t> rows;
        for (MaskedSpan const& span : mask.spans) {
            rows.insert(rows.end(), {span.channel, span.first_tick, span.end_tick});
        }
        add("chanmask", mask.name, NpyArray::of<std::int32_t>(rows, {std::ssize(mask.spans), 3}));
    }
}

void FrameWriter::append(EncodedFrame const& frame)
{
    for (PackedMember const& member : frame) {
        archive_->append(member);
    }
}

} // namespace wirespeed
