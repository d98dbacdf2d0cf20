#include "files/raw/record.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/limits.hpp"
#include "engine/unpacked.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <utility>

namespace wirespeed::raw {

std::optional<RecordIndex::Window> window_of(Record const& record)
{
    try {
        return OpenRecord(record).index().window();
    } catch (InputError const&) {
        return std::nullopt;
    }
}

std::vector<Record> list_records(std::shared_ptr<RecordSource> const& source, bool joins)
{
    std::vector<RecordFile::Group> const& groups = source->file.groups();
    std::vector<Record> records;
    RecordIndex::Window joined{}; // of the last record so far; its end is 0 until one is known
    for (RecordFile::Group const& group : groups) {
        bool const is_split =
            joins && std::ranges::equal_range(groups, group.number, {}, &RecordFile::Group::number).size() > 1;
        std::optional<RecordIndex::Window> const own = is_split ? window_of({source, {group}}) : std::nullopt;
        bool const fits =
            !own || joined.end == 0 || (own->begin >= joined.end && own->end - joined.begin <= longest_window_steps);
        if (!is_split || records.empty() || records.back().groups.back().number != group.number || !fits) {
            records.push_back({source});
            joined = {};
        }
        records.back().groups.push_back(group);
        if (own) {
            joined = {joined.end == 0 ? own->begin : joined.begin, own->end};
        }
    }
    return records;
}

OpenRecord::OpenRecord(Record record) : record_(std::move(record)), index_(*record_.source->map)
{
    RecordFile const& file = record_.source->file;
    file.check_unchanged();
    Buffer start;
    for (RecordFile::Group const& group : record_.groups) {
        for (RecordFile::Dataset& dataset : file.fragments(group)) {
            auto const read = [&](std::size_t most) {
                std::size_t const count = std::min<std::uint64_t>(most, dataset.size);
                start.reserve(count);
                file.read(dataset, start.bytes().first(count));
                return start.bytes().first(count);
            };
            index_.add(dataset.name, read, group.sequence);
            datasets_.push_back(std::move(dataset));
        }
    }
    index_.settle();
}

LoadedPart OpenRecord::load(RecordPart const& part, std::pmr::memory_resource* memory) const
{
    auto const room_for = [&](int position) { return round_up(datasets_[position].size, Buffer::alignment); };
    std::uint64_t const size =
        std::transform_reduce(part.fragments.begin(), part.fragments.end(), std::uint64_t(0), std::plus(), room_for);
    if (size > most_member_bytes) {
        refuse("its fragments are larger than the limit of {} GiB", (most_member_bytes + 1) >> 30U);
    }

    LoadedPart loaded{Buffer(size, memory)};
    std::vector<RecordFile::Dataset const*> wanted(part.fragments.size());
    std::ranges::transform(part.fragments, wanted.begin(), [&](int position) { return &datasets_[position]; });
    std::unique_ptr<MappedRange> mapped = record_.source->file.map(wanted);
    std::vector<Bytes> contents;
    for (std::byte* next = loaded.bytes.data(); int const position : part.fragments) {
        RecordFile::Dataset const& dataset = datasets_[position];
        std::span const target(std::exchange(next, next + room_for(position)), dataset.size);
        try {
            record_.source->file.read(dataset, target, mapped.get());
            contents.emplace_back(target);
        } catch (InputError const& error) {
            loaded.damage.faults.push_back(fmt::format("{}: {}", dataset.name, error.what()));
            contents.emplace_back();
        }
    }
    mapped.reset();
    record_.source->file.check_unchanged();
    loaded.frame = index_.index(part, contents, loaded.damage);
    loaded.frame.info.number = record_.groups.front().number;
    return loaded;
}

void OpenRecord::report(Damage const& found, std::string_view place) const
{
    Damage all = index_.unusable();
    all.add(found);
    all.has_stray_clock = all.has_stray_clock && !record_.source->has_told_of_clocks.exchange(true);
    all.warn(place);
}

DenseFrame load_record(Record const& record, std::string_view place, std::pmr::memory_resource* memory)
{
    OpenRecord const open(record);
    LoadedPart const whole =
        open.load(open.index().parts([](int /*channel*/) { return 0; })[0], std::pmr::get_default_resource());
    open.report(whole.damage, place);
    return unpacked(whole.frame.info, whole.frame.samples, memory);
}

} // namespace wirespeed::raw
