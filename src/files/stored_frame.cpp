#include "files/stored_frame.hpp"

#include "core/check.hpp"
#include "core/limits.hpp"
#include "files/raw/record.hpp"
#include "files/sparse.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <set>

namespace wirespeed {
namespace {

/// Returns `use(array)`, naming the member in any error.
template <class Use>
auto decode(Member const& member, Use const& use)
{
    return in_context(fmt::format("member \"{}\"", member.name), [&] { return use(NpyArray(member.load())); });
}

template <class Target>
NpyArray converted(NpyArray const& source)
{
    NpyArray target(ElementType::of<Target>(), source.shape());
    source.visit([&](auto values) {
        std::ranges::transform(values, target.elements<Target>().begin(),
                               [](auto v) { return static_cast<Target>(v); });
    });
    return target;
}

bool fits_int16(NpyArray const& array)
{
    return array.visit([](auto values) {
        return std::ranges::all_of(values, [](auto value) {
            auto const real = static_cast<double>(value);
            return std::abs(real) <= std::numeric_limits<std::int16_t>::max() && real == std::trunc(real);
        });
    });
}

void check_sample_shape(Shape const& shape)
{
    if (shape.size() != 2) {
        refuse("its shape is {}, but samples are (channels, ticks)", to_string(shape));
    }
    check_frame_size(shape[0], shape[1]);
}

/// Before memory is taken for the samples. Only a member of more bytes than the limit can have too many.
void check_stated_size(Member const& member)
{
    if (std::cmp_greater(member.size, most_frame_samples) && member.peek) {
        in_context(fmt::format("member \"{}\"", member.name),
                   [&] { check_sample_shape(npy_shape(member.peek().bytes())); });
    }
}

DenseFrame decode_samples(NpyArray array)
{
    Shape const shape = array.shape();
    check_sample_shape(shape);
    bool const fortran = array.fortran_order();
    if (array.type() != ElementType::of<std::int16_t>() && array.type() != ElementType::of<float>()) {
        array = fits_int16(array) ? converted<std::int16_t>(array) : converted<float>(array);
    }
    Samples const samples{.data = array.visit([](auto values) -> void const* { return values.data(); }),
                          .type = array.type().kind == 'f' ? SampleType::float32 : SampleType::int16,
                          .rows = static_cast<int>(shape[0]),
                          .ticks = static_cast<int>(shape[1]),
                          .row_stride = fortran ? 1 : shape[1],
                          .tick_stride = fortran ? shape[0] : 1};
    return {{}, samples, std::move(array)};
}

std::vector<std::int32_t> decode_channels(NpyArray const& array)
{
    if (array.shape().size() != 1) {
        refuse("its shape is {}, but channels are a flat list", to_string(array.shape()));
    }
    return array.integers();
}

void decode_tickinfo(NpyArray const& array, FrameInfo& info)
{
    if (array.shape() != Shape{3}) {
        refuse("its shape is {}, but it should hold three numbers: time, tick and first tick",
               to_string(array.shape()));
    }
    std::vector<double> const values = array.reals();
    if (!std::isfinite(values[0]) || !std::isfinite(values[1]) || values[1] <= 0 ||
        values[2] != std::trunc(values[2]) || std::abs(values[2]) > 1e8) {
        refuse("({}) is not a time, a positive tick and a whole first tick within 1e8", fmt::join(values, ", "));
    }
    info.time_ns = values[0];
    info.tick_ns = values[1];
    info.first_tick = static_cast<int>(values[2]);
}

std::vector<MaskedSpan> decode_mask(NpyArray const& array)
{
    Shape const& shape = array.shape();
    if (shape != Shape{0} && (shape.size() != 2 || shape[1] != 3)) {
        refuse("its shape is {}, but a mask has three columns: channel, first tick, end tick", to_string(shape));
    }
    std::vector<std::int32_t> const values = array.integers();
    std::vector<MaskedSpan> spans;
    for (std::size_t at = 0; at < values.size(); at += 3) {
        spans.push_back({values[at], values[at + 1], values[at + 2]});
    }
    return spans;
}

/// "raw" for "raw3".
std::string stem_of(std::string const& tag)
{
    return tag.substr(0, tag.find_last_not_of("0123456789") + 1);
}

bool is_charge_tag(std::string_view tag)
{
    return tag.starts_with("gauss") || tag.starts_with("wiener") || tag.starts_with("dnnsp");
}

} // namespace

std::string StoredFrame::place() const
{
    return decode_ || record_
               ? fmt::format("{}: group \"{}\"", file_name_, group_)
               : fmt::format("{}: member \"{}\"", file_name_, require(is_sparse() ? "charge" : "frame", tag()).name);
}

bool StoredFrame::is_charge() const
{
    return is_sparse() || is_charge_tag(tag());
}

DenseFrame StoredFrame::load() const
{
    if (decode_ || record_) {
        return in_context(place(), [&] { return record_ ? raw::load_record(*record_, place(), memory_) : decode_(); });
    }
    return in_context(file_name_, [&] {
        for (Array const& array : arrays_) {
            if (array.kind == "frame" && std::ranges::count(tags_, array.tag) > 0) {
                check_stated_size(array.member);
            }
        }
        std::vector<DenseFrame> parts;
        std::ranges::transform(tags_, std::back_inserter(parts), [&](std::string const& tag) { return load_tag(tag); });
        DenseFrame frame = parts.size() == 1 ? std::move(parts.front()) : stack(parts);
        for (Array const& array : arrays_) {
            if (array.kind == "chanmask") {
                frame.info.masks.push_back({array.tag, decode(array.member, decode_mask)});
            }
        }
        std::ranges::sort(frame.info.masks, {}, &ChannelMask::name);
        return frame;
    });
}

DenseFrame StoredFrame::load_tag(std::string const& tag) const
{
    FrameInfo info{.number = number_, .channels = decode(require("channels", tag), decode_channels)};
    decode(require("tickinfo", tag), [&](NpyArray const& array) { decode_tickinfo(array, info); });
    if (find("sparseinfo", tag) != nullptr) {
        auto const array = [&](std::string_view kind) {
            return decode(require(kind, tag), [](NpyArray read) { return read; });
        };
        SparseArrays const arrays{array("sparseinfo"), array("rois"), array("charge")};
        return in_context(fmt::format("member \"{}\"", require("charge", tag).name), [&] {
            ChargeFrame const sparse = from_sparse(info, arrays);
            DenseFrame frame = blank_frame(SampleType::float32, sparse.rows(), sparse.ticks, true, memory_);
            sparse.fill({frame.storage.elements<float>().data(), sparse.rows(), sparse.ticks});
            frame.info = info;
            return frame;
        });
    }
    DenseFrame frame = decode(require("frame", tag), decode_samples);
    if (auto const listed = std::ssize(info.channels); listed != frame.samples.rows) {
        refuse("member \"{}\": {} rows, but \"{}\" lists {} channels ({})", require("frame", tag).name,
               frame.samples.rows, require("channels", tag).name, listed,
               listed == frame.samples.ticks ? "is the array transposed? Its shape must be (channels, ticks)"
                                             : "each channel needs one row");
    }
    frame.info = std::move(info);
    return frame;
}

DenseFrame StoredFrame::stack(std::vector<DenseFrame> const& parts) const
{
    auto const timing = [](DenseFrame const& part) {
        return std::tuple(part.info.time_ns, part.info.tick_ns, part.info.first_tick, part.samples.ticks);
    };
    DenseFrame const& first = parts.front();
    FrameInfo info = first.info;
    SampleType type = first.samples.type;
    for (DenseFrame const& part : std::span(parts).subspan(1)) {
        if (timing(part) != timing(first)) {
            refuse("the tags \"{}\" of frame {} differ in length or in tickinfo; choose one with --tag",
                   fmt::join(tags_, "\", \""), number_);
        }
        info.channels.insert(info.channels.end(), part.info.channels.begin(), part.info.channels.end());
        type = std::max(type, part.samples.type);
    }
    DenseFrame whole = blank_frame(type, static_cast<int>(info.channels.size()), first.samples.ticks,
                                   first.samples.tick_stride == 1, memory_);
    whole.info = std::move(info);
    for (int row = 0; DenseFrame const& part : parts) {
        copy_samples(part.samples, whole.samples.row_range(row, part.samples.rows));
        row += part.samples.rows;
    }
    return whole;
}

StoredFrame::Array const* StoredFrame::find(std::string_view kind, std::string_view tag) const
{
    auto const found = std::ranges::find_if(arrays_, [&](Array const& a) { return a.kind == kind && a.tag == tag; });
    return found != arrays_.end() ? &*found : nullptr;
}

Member const& StoredFrame::require(std::string_view kind, std::string_view tag) const
{
    Array const* const array = find(kind, tag);
    if (array == nullptr) {
        refuse("member \"{}_{}_{}.npy\" is missing: a frame needs frame, channels and tickinfo", kind, tag, number_);
    }
    return array->member;
}

bool StoredFrame::is_complete() const
{
    auto const is_mask = [](Array const& array) { return array.kind == "chanmask"; };
    return !std::ranges::all_of(arrays_, is_mask) && std::ranges::all_of(arrays_, [&](Array const& array) {
        auto const has = [&](std::string_view kind) { return find(kind, array.tag) != nullptr; };
        return is_mask(array) || ((has("frame") || (has("sparseinfo") && has("rois") && has("charge"))) &&
                                  has("channels") && has("tickinfo"));
    });
}

void StoredFrame::choose_tags(std::string const& wanted)
{
    if (repeats_ && !is_complete()) {
        refuse("member \"{}\" is in the file twice", arrays_.front().member.name);
    }
    std::set<std::string> tags;
    std::set<std::string> stems;
    for (Array const& array : arrays_) {
        if (array.kind != "chanmask") {
            tags.insert(array.tag);
            stems.insert(stem_of(array.tag));
        }
    }
    if (tags.empty()) {
        refuse("member \"{}\" is a mask with no frame beside it", arrays_.front().member.name);
    }
    std::string chosen = wanted;
    if (wanted.empty()) {
        bool const is_all_charge = stems.contains("gauss") && std::ranges::all_of(stems, is_charge_tag);
        chosen = stems.size() == 1 ? *stems.begin() : (is_all_charge ? "gauss" : "*");
    }
    std::ranges::copy_if(tags, std::back_inserter(tags_), [&](std::string const& tag) {
        return tags.contains(chosen) ? tag == chosen : stem_of(tag) == chosen;
    });
    if (tags_.empty()) {
        refuse("frame {} has {}the tags \"{}\"; choose one with --tag", number_,
               wanted.empty() ? "" : fmt::format("no tag \"{}\", but ", wanted), fmt::join(tags, "\", \""));
    }
    require(is_sparse() ? "charge" : "frame", tag());
    std::erase_if(arrays_, [&](Array const& array) { // so that a compressed tar need not keep the others
        return array.kind != "chanmask" && std::ranges::count(tags_, array.tag) == 0;
    });
}

} // namespace wirespeed
