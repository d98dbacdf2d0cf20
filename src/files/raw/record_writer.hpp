#pragma once

#include "core/frame.hpp"
#include "io/file.hpp"
#include "io/raw/fragment.hpp"

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace wirespeed::raw {
namespace hdf5 {
class Handle;
}

/// Whether the name ends as those of the DAQ's files do.
bool names_raw_file(std::filesystem::path const& path);

/// Writes frames of ADC counts as the DAQ's trigger records, a second apart. The file appears at `commit`.
class RecordWriter {
  public:
    RecordWriter(std::filesystem::path const& path, std::shared_ptr<ChannelMap const> map);
    RecordWriter(RecordWriter const&) = delete;
    RecordWriter& operator=(RecordWriter const&) = delete;
    ~RecordWriter();

    /// Adds some channels to the record of their frame's number, so that a whole detector need never be in memory.
    /// Refuses what the format cannot hold: another tick than the DAQ's, more bits, or a channel that the map lacks.
    void add(FrameInfo const& info, MatrixView<std::int16_t const> adc);
    void end_record();
    void commit();

  private:
    std::int64_t written(std::int64_t result) const;
    /// \param is_last whether streams are written that have only some of their channels
    void write_streams(bool is_last);
    void write(std::string const& name, Bytes fragment);

    OutputFile output_;
    std::shared_ptr<ChannelMap const> map_;
    std::unique_ptr<hdf5::Handle> file_;

    struct Row {
        double tick_ns;
        std::vector<std::int16_t> samples;
    };

    // Of the record that is being filled.
    int number_ = 0;
    FragmentHead head_{};                 ///< its times
    std::map<std::int32_t, Row> waiting_; ///< by channel
};

} // namespace wirespeed::raw
