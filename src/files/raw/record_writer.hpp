#pragma once

#include "core/frame.hpp"
#include "io/file.hpp"
#include "io/raw/channel_map.hpp"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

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

    /// Refuses what the format cannot hold: another tick than the DAQ's, more bits, or a channel that the map lacks.
    void append(FrameInfo const& info, MatrixView<std::int16_t const> adc);
    void commit();

  private:
    std::int64_t written(std::int64_t result) const;
    void write(std::string const& name, Bytes fragment);

    OutputFile output_;
    std::shared_ptr<ChannelMap const> map_;
    std::unique_ptr<hdf5::Handle> file_;
};

} // namespace wirespeed::raw
