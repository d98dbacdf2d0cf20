#include "io/frame_reader.hpp"

#include "core/check.hpp"
#include "io/sparse.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <set>

namespace wirespeed {
namespace {

struct ArrayName {
    std::string kind;
    std::string tag;
    int number = 0;
};

/// Splits "<kind>_<tag>_<number>.npy". Nothing for a file that is no part of a frame, such as macOS's "._" twins.
std::optional<ArrayName> parse_name(std::string_view name)
{
    name.remove_prefix(name.rfind('/') + 1);
    if (name.ends_with(".npy")) {
        name.remove_suffix(4);
    }
    std::size_t const first = name.find('_');
    std::size_t const last = name.rfind('_');
    constexpr std::array<std::string_view, 8> kinds = {"frame",    "sparseinfo", "rois",    "charge",
                                                       "channels", "tickinfo",   "summary", "chanmask"};
    if (first == last || std::ranges::count(kinds, name.substr(0, first)) == 0) {
        return std::nullopt;
    }
    std::string_view const tag = name.substr(first + 1, last - first - 1);
    ArrayName parsed{std::string(name.substr(0, first)), std::string(tag.empty() ? "*" : tag)};
    auto const [end, error] = std::from_chars(name.data() + last + 1, name.data() + name.size(), parsed.number);
    if (error != std::errc() || end != name.data() + name.size()) {
        refuse("member \"{}\": its name does not end in a frame number", name);
    }
    return parsed;
}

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

DenseFrame decode_samples(NpyArray array)
{
    Shape const shape = array.shape();
    if (shape.size() != 2 || std::ranges::max(shape) > std::numeric_limits<int>::max()) {
        refuse("its shape is {}, but samples are (channels, ticks)", to_string(shape));
    }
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
        values[2] != std::trunc(values[2]) || std::abs(values[2]) > std::numeric_limits<int>::max()) {
        refuse("({}) is not a time, a positive tick and a whole first tick", fmt::join(values, ", "));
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

} // namespace

std::string StoredFrame::place() const
{
    return fmt::format("{}: member \"{}\"", file_name_, require(is_sparse() ? "charge" : "frame").member.name);
}

DenseFrame StoredFrame::load() const
{
    if (is_sparse()) {
        ChargeFrame sparse = load_sparse();
        NpyArray dense(ElementType::of<float>(), {sparse.rows(), sparse.ticks});
        MatrixView const view(dense.elements<float>().data(), sparse.rows(), sparse.ticks);
        sparse.fill(view);
        return {std::move(sparse.info), Samples::of(view), std::move(dense)};
    }
    return in_context(file_name_, [&] {
        DenseFrame frame = decode(require("frame").member, decode_samples);
        frame.info = load_info();
        if (auto const listed = std::ssize(frame.info.channels); listed != frame.samples.rows) {
            refuse("member \"{}\": {} rows, but \"{}\" lists {} channels ({})", require("frame").member.name,
                   frame.samples.rows, require("channels").member.name, listed,
                   listed == frame.samples.ticks ? "is the array transposed? Its shape must be (channels, ticks)"
                                                 : "each channel needs one row");
        }
        return frame;
    });
}

ChargeFrame StoredFrame::load_sparse() const
{
    auto const array = [&](std::string_view kind) {
        return decode(require(kind).member, [](NpyArray read) { return read; });
    };
    auto [info, arrays] = in_context(file_name_, [&] {
        return std::pair(load_info(), SparseArrays{array("sparseinfo"), array("rois"), array("charge")});
    });
    return in_context(place(), [&, &info = info, &arrays = arrays] { return from_sparse(std::move(info), arrays); });
}

FrameInfo StoredFrame::load_info() const
{
    FrameInfo info{.number = number_, .channels = decode(require("channels").member, decode_channels)};
    decode(require("tickinfo").member, [&](NpyArray const& array) { decode_tickinfo(array, info); });
    for (Array const& array : arrays_) {
        if (array.kind == "chanmask") {
            info.masks.push_back({array.tag, decode(array.member, decode_mask)});
        }
    }
    return info;
}

StoredFrame::Array const* StoredFrame::find(std::string_view kind, std::string_view tag) const
{
    auto const found = std::ranges::find_if(arrays_, [&](Array const& a) { return a.kind == kind && a.tag == tag; });
    return found != arrays_.end() ? &*found : nullptr;
}

StoredFrame::Array const& StoredFrame::require(std::string_view kind) const
{
    Array const* const array = find(kind, tag_);
    if (array == nullptr) {
        refuse("member \"{}_{}_{}.npy\" is missing: a frame needs frame, channels and tickinfo", kind, tag_, number_);
    }
    return *array;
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

void StoredFrame::choose_tag(std::string const& wanted)
{
    std::set<std::string> tags;
    for (Array const& array : arrays_) {
        if (array.kind != "chanmask") {
            tags.insert(array.tag);
        }
    }
    if (tags.empty()) {
        refuse("member \"{}\" is a mask with no frame beside it", arrays_.front().member.name);
    }
    tag_ = !wanted.empty() ? wanted : (tags.size() == 1 ? *tags.begin() : "*");
    if (!tags.contains(tag_)) {
        refuse("frame {} has {}the tags \"{}\"; choose one with --tag", number_,
               wanted.empty() ? "" : fmt::format("no tag \"{}\", but ", wanted), fmt::join(tags, "\", \""));
    }
    require(is_sparse() ? "charge" : "frame");
}

FrameReader::FrameReader(std::filesystem::path const& path, std::string tag, std::pmr::memory_resource* memory)
    : file_name_(path.string()), tag_(std::move(tag))
{
    in_context(file_name_, [&] {
        archive_ = open_archive(path, memory);
        if (!archive_->is_stream()) {
            while (gather_member()) {
            }
            frame_count_ = gathered_.size();
        }
    });
}

std::optional<StoredFrame> FrameReader::next()
{
    return in_context(file_name_, [&]() -> std::optional<StoredFrame> {
        // In a stream, a frame is over when it is complete and a member of another has come.
        while ((gathered_.size() < 2 || latest_number_ == gathered_.front().number() ||
                !gathered_.front().is_complete()) &&
               gather_member()) {
        }
        if (gathered_.empty()) {
            return std::nullopt;
        }
        StoredFrame frame = std::move(gathered_.front());
        gathered_.pop_front();
        frame.choose_tag(tag_);
        return frame;
    });
}

bool FrameReader::gather_member()
{
    std::string stranger; // the last member that is no part of a frame
    while (std::optional<Member> member = archive_->next()) {
        std::optional<ArrayName> name = parse_name(member->name);
        if (!name) {
            stranger = member->name;
            continue;
        }
        // A tar may use a number again, for a later frame.
        auto const newest = std::find_if(gathered_.rbegin(), gathered_.rend(),
                                         [&](StoredFrame const& frame) { return frame.number() == name->number; });
        bool const is_new = newest == gathered_.rend() || newest->find(name->kind, name->tag) != nullptr;
        StoredFrame& frame = is_new ? gathered_.emplace_back(file_name_, name->number) : *newest;
        frame.arrays_.push_back({std::move(name->kind), std::move(name->tag), std::move(*member)});
        latest_number_ = name->number;
        found_any_ = true;
        return true;
    }
    if (!found_any_ && !stranger.empty()) {
        refuse("it is not a frame file: it has members like \"{}\", but none like \"frame_*_0.npy\"", stranger);
    }
    return false;
}

bool is_charge_tag(std::string_view tag)
{
    return tag.starts_with("gauss") || tag.starts_with("wiener") || tag.starts_with("dnnsp");
}

} // namespace wirespeed
