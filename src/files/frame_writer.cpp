#include "files/frame_writer.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "files/charge_arrays.hpp"
#include "io/dense_frame.hpp"
#include "io/npy.hpp"

#include <algorithm>
#include <array>
#include <map>

namespace wirespeed {
namespace {

Content content_of(NpyArray array)
{
    return Content::of(std::move(array).into_file());
}

bool is_numbered(std::string const& tag)
{
    return tag == "gauss" || tag == "wiener" || tag == "dnnsp";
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
    if (std::filesystem::path const& path = archive_->file().path();
        !format_.is_sparse && !is_name_for_wire_cell(path)) {
        warn(fmt::format("{}: Wire-Cell would mistake its format, which it takes from the name; let that have one "
                         "ending, in small letters, such as .npz, .tar.gz or .tar.zst",
                         path.string()));
    }
}

EncodedFrame FrameWriter::encode(ChargeFrame frame) const
{
    int const number = frame.info.number;
    auto const store = std::make_shared<ChargeStore>();
    store->add(std::move(frame));
    return encode(store, number);
}

EncodedFrame FrameWriter::encode(std::shared_ptr<ChargeStore const> const& store, int number, bool is_ahead) const
{
    FrameInfo info = store->info();
    info.number = number;
    EncodedFrame members;
    for (std::string const& tag : format_.tags) {
        std::shared_ptr const source = tag.starts_with("wiener") && store->wiener() ? store->wiener() : store;
        if (!is_numbered(tag) || !format_.anode_of || source->rows().empty()) {
            add_charge(info, {source, source->rows()}, tag, is_ahead, members);
            continue;
        }
        std::map<int, std::vector<ChargeStore::Row>> anodes;
        for (ChargeStore::Row const& row : source->rows()) {
            anodes[format_.anode_of(row.channel)].push_back(row);
        }
        for (auto& [anode, rows] : anodes) {
            add_charge(info, {source, std::move(rows)}, fmt::format("{}{}", tag, anode), false, members);
        }
    }
    add_masks(info, members);
    return members;
}

void FrameWriter::add_charge(FrameInfo info, ChargeArrays const& arrays, std::string const& tag, bool is_ahead,
                             EncodedFrame& members) const
{
    auto const add = [&](std::string_view kind, Content content) {
        members.push_back(pack(kind, tag, info.number, std::move(content)));
    };
    if (format_.is_sparse) {
        add("charge", is_ahead ? arrays.charge_head() : arrays.charge());
        add("rois", arrays.rois());
        add("sparseinfo", arrays.sparseinfo());
    } else {
        add("frame", arrays.dense());
    }

    std::vector<double> summary;
    for (ChargeStore::Row const& row : arrays.rows()) {
        info.channels.push_back(row.channel);
        if (row.summary) {
            summary.push_back(*row.summary);
        }
    }
    add_axes(info, tag, members);
    if (!summary.empty()) {
        add("summary", content_of(NpyArray::of<double>(summary, {std::ssize(summary)})));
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
    // Nine tenths of a sparse frame are noisy floats, and to deflate the rest would take as long as a GPU does.
    bool const compresses = !format_.is_sparse || kind == "frame";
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
        if (mask.spans.empty()) { // Wire-Cell cannot read an array of no elements
            continue;
        }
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

bool FrameWriter::writes_ahead() const
{
    std::string const& tag = format_.tags.front();
    return archive_->pieces() != nullptr && format_.is_sparse && format_.tags.size() == 1 && !is_numbered(tag) &&
           !tag.starts_with("wiener");
}

PackedMember FrameWriter::encode_ahead(std::vector<float> charge, int number) const
{
    auto const held = std::make_shared<std::vector<float> const>(std::move(charge));
    Bytes const bytes = std::as_bytes(std::span(*held));
    return pack("charge", format_.tags.front(), number,
                {bytes.size(), [held, bytes](Content::Sink const& sink) { sink(bytes); }});
}

void FrameWriter::append_ahead(PackedMember const& piece)
{
    archive_->pieces()->append_piece(piece, ChargeArrays::head_bytes);
}

void FrameWriter::drop_ahead()
{
    if (PieceWriter* const pieces = archive_->pieces()) {
        pieces->drop_pieces();
    }
}

} // namespace wirespeed
