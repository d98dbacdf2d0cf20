#pragma once

#include "io/file.hpp"

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace wirespeed::raw {

namespace hdf5 {
class Handle;
}

/// Whether the file starts as an HDF5 file does.
bool is_hdf5(std::filesystem::path const& path);

/// A file of trigger records from DUNE's DAQ. The HDF5 library only says where the fragments lie; they are read without
/// it, and so on many threads at once. It follows no link out of the file, and loads no plug-in. Errors give the cause
/// without the path. Thread-safe.
class RecordFile {
  public:
    struct Group {
        int number;
        int sequence;
        std::string name;

        auto operator<=>(Group const&) const = default;
    };

    /// Consecutive bytes of a dataset, as they lie in the file.
    struct Chunk {
        std::uint64_t offset;
        std::uint64_t stored_size;
        bool is_deflated;
    };

    struct Dataset {
        std::string name;
        std::string path; ///< within the file
        std::uint64_t size = 0;
        std::uint64_t chunk_size = 0;
        std::vector<Chunk> chunks; ///< none if it is stored in a way that only the library can read
        std::string fault;         ///< why it cannot be read at all
    };

    explicit RecordFile(std::filesystem::path const& path);
    RecordFile(RecordFile const&) = delete;
    RecordFile& operator=(RecordFile const&) = delete;
    ~RecordFile();

    /// In order.
    std::vector<Group> const& groups() const { return groups_; }

    /// Its fragments of the formats that we read.
    std::vector<Dataset> fragments(Group const& group) const;

    /// Fills `target` with the first of a dataset's bytes.
    void read(Dataset const& dataset, std::span<std::byte> target) const;

  private:
    void read_chunk(Chunk const& chunk, std::uint64_t size, std::span<std::byte> target) const;

    InputFile bytes_;
    std::unique_ptr<hdf5::Handle> file_;
    std::vector<Group> groups_;
};

} // namespace wirespeed::raw
