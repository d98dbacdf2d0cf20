#include "files/frame_reader.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "core/text.hpp"
#include "files/raw/record.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>
#include <utility>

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
    if (tag.size() > 70) { // it could not be written to a tar again
        refuse("member \"{}\": its tag is longer than the limit of 70 letters", name);
    }
    ArrayName parsed{std::string(name.substr(0, first)), std::string(tag.empty() ? "*" : tag)};
    auto const [end, error] = std::from_chars(name.data() + last + 1, name.data() + name.size(), parsed.number);
    if (error != std::errc() || end != name.data() + name.size()) {
        refuse("member \"{}\": its name does not end in a frame number", name);
    }
    return parsed;
}

/// Whether a member that is no part of a frame was surely meant to be one.
bool looks_like_data(std::filesystem::path const& name)
{
    std::string const file = name.filename().string();
    return !file.starts_with('.') &&
           (file.find(".npy") != std::string::npos || file.ends_with(".NPY") || !container_ending(name).empty());
}

} // namespace

FrameReader::FrameReader(std::filesystem::path const& path, ReadOptions options)
    : file_name_(options.name.empty() ? path.string() : options.name), options_(std::move(options))
{
    in_context(file_name_, [&] {
        if (raw::is_hdf5(path)) {
            list_records(path);
        } else {
            std::unique_ptr<ArchiveReader> const archive = open_archive(path, options_.memory);
            try {
                list_arrays(*archive);
            } catch (InputError const&) {
                if (!options_.salvages) {
                    throw;
                }
                damage_ = std::current_exception();
            }
            join_folders();
            if (damage_ && !frames_.empty() && !frames_.back().is_complete()) {
                frames_.pop_back();
            }
        }
        frame_count_ = static_cast<int>(frames_.size());
    });
}

void FrameReader::list_records(std::filesystem::path const& path)
{
    auto const source = std::make_shared<raw::RecordSource>(path, options_.channel_map);
    if (!options_.channel_map) {
        refuse("it is DUNE raw data, which needs --channel-map, or a detector that names its own, such as pdhd-data");
    }
    for (raw::Record& listed : raw::list_records(source, options_.joins_sequences)) {
        auto const record = std::make_shared<raw::Record const>(std::move(listed));
        StoredFrame& frame =
            frames_.emplace_back(file_name_, record->groups[0].number, record->groups[0].name, nullptr);
        frame.record_ = record;
        frame.memory_ = options_.memory;
    }
    for (std::string const& name : source->file.misnamed_groups()) {
        doubt(fmt::format("group \"{}\" is ignored, since it is not named like \"TriggerRecord00001.0000\"", name));
    }
}

void FrameReader::list_arrays(ArchiveReader& archive)
{
    std::map<std::pair<std::filesystem::path, int>, StoredFrame*> newest; // by folder and number
    std::string stranger;                                                 // the last member that is no part of a frame
    std::vector<std::string> misnamed;
    while (std::optional<Member> member = archive.next()) {
        std::optional<ArrayName> name = parse_name(member->name);
        if (!name) {
            stranger = member->name;
            misnamed.insert(misnamed.end(), looks_like_data(stranger) ? 1 : 0, stranger);
            continue;
        }
        StoredFrame*& frame =
            newest[{std::filesystem::path(member->name).lexically_normal().parent_path(), name->number}];
        bool const is_repeated = frame != nullptr && frame->find(name->kind, name->tag) != nullptr;
        if (frame == nullptr || is_repeated) { // a number may be used again, for a later frame
            frame = &frames_.emplace_back(file_name_, name->number, options_.memory);
            frame->repeats_ = is_repeated;
        }
        frame->arrays_.push_back({std::move(name->kind), std::move(name->tag), std::move(*member)});
    }

    if (frames_.empty() && !stranger.empty()) {
        refuse("it is not a frame file: it has members like \"{}\", but none like \"frame_*_0.npy\"", stranger);
    }
    if (frames_.empty()) {
        doubt("it has no frames");
    }
    if (!misnamed.empty()) {
        doubt(fmt::format("{} ignored, for want of a name like \"frame_*_0.npy\" or \"chanmask_bad_0.npy\"; the first "
                          "is \"{}\"",
                          counted(misnamed.size(), "member"), printable(misnamed.front())));
    }
    if (std::string const cause = archive.doubt(); !cause.empty()) {
        doubt(cause);
    }
}

// The arrays of a number are one frame wherever they lie, unless one of them recurs: then each folder has its own.
void FrameReader::join_folders()
{
    std::set<std::tuple<int, std::string, std::string>> seen;
    std::set<int> recurring;
    for (StoredFrame const& frame : frames_) {
        for (StoredFrame::Array const& array : frame.arrays_) {
            if (!seen.emplace(frame.number(), array.kind, array.tag).second) {
                recurring.insert(frame.number());
            }
        }
    }
    std::map<int, StoredFrame*> homes; // where the samples are, since they give the frames their order
    for (StoredFrame& frame : frames_) {
        if (std::ranges::count(frame.arrays_, "frame", &StoredFrame::Array::kind) > 0) {
            homes.emplace(frame.number(), &frame);
        }
    }
    for (StoredFrame& frame : frames_) {
        if (StoredFrame* const home = homes.emplace(frame.number(), &frame).first->second;
            home != &frame && !recurring.contains(frame.number())) {
            std::ranges::move(std::exchange(frame.arrays_, {}), std::back_inserter(home->arrays_));
        }
    }
    std::erase_if(frames_, [](StoredFrame const& frame) { return frame.arrays_.empty(); });
}

void FrameReader::doubt(std::string const& cause)
{
    warn(doubts_.emplace_back(fmt::format("{}: {}", file_name_, cause)));
}

std::optional<StoredFrame> FrameReader::next()
{
    return in_context(file_name_, [&]() -> std::optional<StoredFrame> {
        if (frames_.empty()) {
            if (damage_) {
                std::rethrow_exception(std::exchange(damage_, nullptr));
            }
            return std::nullopt;
        }
        StoredFrame frame = std::move(frames_.front());
        frames_.pop_front();
        if (!frame.record_) {
            frame.choose_tags(options_.tag);
            note_tags(frame);
        }
        frame.doubts_ = std::exchange(doubts_, {});
        return frame;
    });
}

// With a tag for each anode, a frame that has lost one looks whole.
void FrameReader::note_tags(StoredFrame const& frame)
{
    if (first_tags_.empty()) {
        first_tags_ = frame.tags_;
    } else if (frame.tags_.size() != first_tags_.size() && !std::exchange(has_told_of_tags_, true)) {
        doubt(fmt::format("frame {} has the tags {}, but the first frame has {}", frame.number(),
                          fmt::join(frame.tags_, ", "), fmt::join(first_tags_, ", ")));
    }
}

} // namespace wirespeed
