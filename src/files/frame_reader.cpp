#include "files/frame_reader.hpp"

#include "core/check.hpp"
#include "core/limits.hpp"
#include "files/raw/record.hpp"

#include <algorithm>
#include <array>
#include <charconv>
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

} // namespace

FrameReader::FrameReader(std::filesystem::path const& path, ReadOptions options)
    : file_name_(options.name.empty() ? path.string() : options.name), options_(std::move(options))
{
    in_context(file_name_, [&] {
        if (raw::is_hdf5(path)) {
            list_records(path);
        } else {
            archive_ = open_archive(path, options_.memory);
        }
        if (!archive_ || !archive_->is_stream()) {
            while (gather()) {
            }
            frame_count_ = gathered_.size();
        }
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
            gathered_.emplace_back(file_name_, record->groups[0].number, record->groups[0].name, nullptr);
        frame.record_ = record;
        frame.memory_ = options_.memory;
    }
}

std::optional<StoredFrame> FrameReader::next()
{
    return in_context(file_name_, [&]() -> std::optional<StoredFrame> {
        // In a stream, a frame is over when it is complete and a member of another has come.
        while ((gathered_.size() < 2 || latest_number_ == gathered_.front().number() ||
                !gathered_.front().is_complete()) &&
               gather()) {
        }
        if (damage_ && (gathered_.empty() || (gathered_.size() == 1 && !gathered_.front().is_complete()))) {
            gathered_.clear();
            std::rethrow_exception(std::exchange(damage_, nullptr));
        }
        if (gathered_.empty()) {
            return std::nullopt;
        }
        StoredFrame frame = std::move(gathered_.front());
        gathered_.pop_front();
        for (StoredFrame::Array const& array : frame.arrays_) {
            waiting_bytes_ -= array.member.held_bytes;
        }
        if (!frame.record_) {
            frame.choose_tags(options_.tag);
        }
        return frame;
    });
}

bool FrameReader::gather()
{
    try {
        return archive_ && gather_member();
    } catch (InputError const&) {
        archive_.reset();
        if (!options_.salvages) {
            gathered_.clear();
            throw;
        }
        damage_ = std::current_exception();
        return false;
    }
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
        StoredFrame& frame = is_new ? gathered_.emplace_back(file_name_, name->number, options_.memory) : *newest;
        if (waiting_bytes_ += member->held_bytes; waiting_bytes_ > most_waiting_bytes) {
            refuse("its members are so far out of order that more than the limit of {} GiB waits in memory; unpack it "
                   "to a plain tar",
                   (most_waiting_bytes >> 30U) + 1);
        }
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

} // namespace wirespeed
