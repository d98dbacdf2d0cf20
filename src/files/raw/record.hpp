#pragma once

#include "files/raw/record_file.hpp"
#include "io/dense_frame.hpp"
#include "io/raw/record_index.hpp"

#include <atomic>
#include <filesystem>
#include <memory>
#include <memory_resource>
#include <optional>
#include <string_view>
#include <vector>

namespace wirespeed::raw {

/// What the records of one file share.
struct RecordSource {
    RecordSource(std::filesystem::path const& path, std::shared_ptr<ChannelMap const> channel_map)
        : file(path), map(std::move(channel_map))
    {
    }

    RecordFile file;
    std::shared_ptr<ChannelMap const> map;
    std::atomic<bool> has_told_of_clocks = false;
};

/// One trigger in a raw file: its groups, which are the sequences of its window. It becomes one frame.
struct Record {
    std::shared_ptr<RecordSource> source;
    std::vector<RecordFile::Group> groups;
};

/// None if it has no usable fragment.
std::optional<RecordIndex::Window> window_of(Record const& record);

/// A file's records, in order.
/// \param joins  whether the sequences of a trigger are joined, as far as they follow one another and fit one frame
std::vector<Record> list_records(std::shared_ptr<RecordSource> const& source, bool joins);

/// A part of a record, in memory.
struct LoadedPart {
    Buffer bytes;
    PackedFrame frame; ///< it views them
    Damage damage;
};

/// A record whose fragments have been looked at, so that it can be loaded part by part. Errors give the cause without
/// the place. Thread-safe.
class OpenRecord {
  public:
    /// Refuses a record that has no samples to be trusted.
    explicit OpenRecord(Record record);

    RecordIndex const& index() const { return index_; }

    /// The part's fragments go from the file straight into `memory`.
    LoadedPart load(RecordPart const& part, std::pmr::memory_resource* memory) const;

    /// Warns of the fragments that could not be used, and of what was found in those that were loaded.
    void report(Damage const& found, std::string_view place) const;

  private:
    Record record_;
    std::vector<RecordFile::Dataset> datasets_;
    RecordIndex index_;
};

/// All of it, unpacked.
DenseFrame load_record(Record const& record, std::string_view place, std::pmr::memory_resource* memory);

} // namespace wirespeed::raw
