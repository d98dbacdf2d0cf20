#include "io/frame_writer.hpp"

#include "core/check.hpp"
#include "io/dense_frame.hpp"
#include "io/npy.hpp"
#include "io/sparse.hpp"

#include <algorithm>
#include <array>
#include <map>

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

bool is_numbered(std::string const& tag)
{
    return tag == "gauss" || tag == "wiener" || tag == "dnnsp";
}

std::map<int, ChargeFrame> by_anode(ChargeFrame const& frame, std::function<int(int)> const& anode_of)
{
    std::map<int, ChargeFrame> parts;
    auto roi = frame.rois.begin();
    auto charge = frame.charge.begin();
    for (int row = 0; row < frame.rows(); ++row) {
        auto const [found, is_new] = parts.try_emplace(anode_of(frame.info.channels[row]));
        ChargeFrame& part = found->second;
        if (is_new) {
            part = {{frame.info.number, frame.info.time_ns, frame.info.tick_ns, frame.info.first_tick}, frame.ticks};
        }
        for (; roi != frame.rois.end() && roi->row == row; charge += roi++->ticks) {
            part.rois.push_back({part.rows(), roi->first_tick, roi->ticks});
            part.charge.insert(part.charge.end(), charge, charge + roi->ticks);
        }
        part.info.channels.push_back(frame.info.channels[row]);
        if (!frame.thresholds.empty()) {
            part.thresholds.push_back(frame.thresholds[row]);
        }
    }
    return parts;
}

} // namespace

void check_tags(std::vector<std::string> const& tags)
{
    for (std::string const& tag : tags) {
        bool const is_plain = std::ranges::all_of(
            tag, [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_' || letter == '-'; });
        if (tag.empty() || tag.size() > 40 || (!is_plain && tag != "*")) {
            refuse("\"{}\" cannot be a tag: use up to 40 letters, digits, _ and -", tag);
        }
        std::string const stem = tag.substr(0, tag.find_last_not_of("0123456789") + 1);
        if (std::ranges::count(tags, tag) > 1 ||
            (stem != tag && is_numbered(stem) && std::ranges::count(tags, stem) > 0)) {
            refuse("the tag \"{}\" would be written twice", tag);
        }
    }
    if (tags.empty()) {
        refuse("an output needs a tag");
    }
}

FrameWriter::FrameWriter(std::filesystem::path const& path, FrameFormat format)
    : FrameWriter(create_archive(path), std::move(format))
{
}

FrameWriter::FrameWriter(std::unique_ptr<ArchiveWriter> archive, FrameFormat format)
    : archive_(std::move(archive)), format_(std::move(format))
{
    check_tags(format_.tags);
}

EncodedFrame FrameWriter::encode(ChargeFrame frame) const
{
    auto const whole = std::make_shared<ChargeFrame const>(std::move(frame));
    EncodedFrame members;
    for (std::string const& tag : format_.tags) {
        if (!is_numbered(tag) || !format_.anode_of || whole->rows() == 0) {
            add_charge(whole, tag, members);
            continue;
        }
        for (auto& [anode, part] : by_anode(*whole, format_.anode_of)) {
            add_charge(std::make_shared<ChargeFrame const>(std::move(part)), fmt::format("{}{}", tag, anode), members);
        }
    }
    add_masks(whole->info, members);
    return members;
}

void FrameWriter::add_charge(std::shared_ptr<ChargeFrame const> const& frame, std::string const& tag,
                             EncodedFrame& members) const
{
    auto const add = [&](std::string_view kind, Content content) {
        members.push_back(pack(kind, tag, frame->info.number, std::move(content)));
    };
    if (format_.is_sparse) {
        auto [sparseinfo, rois, charge] = to_sparse(*frame);
        add("charge", content_of(std::move(charge)));
        add("rois", content_of(std::move(rois)));
        add("sparseinfo", content_of(std::move(sparseinfo)));
    } else {
        add("frame", dense_content(frame));
    }
    add_axes(frame->info, tag, members);
    if (std::vector<double> const summary(frame->thresholds.begin(), frame->thresholds.end()); !summary.empty()) {
        add("summary", content_of(NpyArray::of<double>(summary, {frame->rows()})));
    }
}

EncodedFrame FrameWriter::encode(FrameInfo const& info, Samples const& samples) const
{
    DenseFrame dense = blank_frame(samples.type, samples.rows, samples.ticks, true, std::pmr::get_default_resource());
    copy_samples(samples, dense.samples);
    EncodedFrame members = {pack("frame", format_.tags.front(), info.number, content_of(std::move(dense.storage)))};
    add_axes(info, format_.tags.front(), members);
    add_masks(info, members);
    return members;
}

PackedMember FrameWriter::pack(std::string_view kind, std::string_view tag, int number, Content content) const
{
    bool const compresses = kind != "charge"; // noisy floats, with no zeros between them
    return archive_->pack(fmt::format("{}_{}_{}.npy", kind, tag, number), std::move(content), compresses);
}

void FrameWriter::add_axes(FrameInfo const& info, std::string const& tag, EncodedFrame& members) const
{
    std::array const tickinfo = {info.time_ns, info.tick_ns, static_cast<double>(info.first_tick)};
    members.push_back(pack("channels", tag, info.number,
                           content_of(NpyArray::of<std::int32_t>(info.channels, {std::ssize(info.channels)}))));
    members.push_back(pack("tickinfo", tag, info.number, content_of(NpyArray::of<double>(tickinfo, {3}))));
}

void FrameWriter::add_masks(FrameInfo const& info, EncodedFrame& members) const
{
    for (ChannelMask const& mask : info.masks) {
        std::vector<std::int32_t> rows;
        for (MaskedSpan const& span : mask.spans) {
            rows.insert(rows.end(), {span.channel, span.first_tick, span.end_tick});
        }
        members.push_back(pack("chanmask", mask.name, info.number,
                               content_of(NpyArray::of<std::int32_t>(rows, {std::ssize(mask.spans), 3}))));
    }
}

void FrameWriter::append(EncodedFrame const& frame)
{
    for (PackedMember const& member : frame) {
        archive_->append(member);
    }
}

} // namespace wirespeed
