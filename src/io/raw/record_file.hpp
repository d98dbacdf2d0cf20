#pragma once

#include "io/raw/wib_eth.hpp"

#include <memory>

namespace wirespeed::raw {

/// Whether the file starts as an HDF5 file does.
bool is_hdf5(std::filesystem::path const& path);

/// A file of trigger records from DUNE's DAQ. It follows no link out of the file, and loads no plug-in. Errors give the
/// cause without the path. Thread-safe.
class RecordFile {
  public:
    struct Record {
        int number;
        int sequence;
        std::string group;

        auto operator<=>(Record const&) const = default;
    };

    explicit RecordFile(std::filesystem::path const& path);
    RecordFile(RecordFile const&) = delete;
    RecordFile& operator=(RecordFile const&) = delete;
    ~RecordFile();

    /// In order.
    std::vector<Record> const& records() const { return records_; }

    /// Its WIBEth fragments. One that cannot be read says why.
    std::vector<Fragment> fragments(Record const& record) const;

  private:
    class Handle;

    std::unique_ptr<Handle> file_;
    std::vector<Record> records_;
};

} // namespace wirespeed::raw
