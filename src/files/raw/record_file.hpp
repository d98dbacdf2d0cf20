#pragma once

#include "files/raw/mapped_file.hpp"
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

/// Whether the file has HDF5's signature: at its start, or after a block of the user's own.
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

    /// Those that seem meant as records, but have no record's name.
    std::vector<std::string> const& misnamed_groups() const { return misnamed_groups_; }

    /// Its fragments of the formats that we read.
    std::vector<Dataset> fragments(Group const& group) const;

    /// For reading these datasets faster. It is null unless they lie together, and are worth it.
    std::unique_ptr<MappedRange> map(std::span<Dataset const* const> datasets) const;

    /// Fills `target` with the first of a dataset's bytes.
    void read(Dataset const& dataset, std::span<std::byte> target, MappedRange const* mapped = nullptr) const;

    /// Refuses a file that has been written to since it was opened.
    void check_unchanged() const { bytes_.check_unchanged(); }

  private:
    void read_chunk(Chunk const& chunk, std::uint64_t size, std::span<std::byte> target,
                    MappedRange const* mapped) const;

    InputFile bytes_;
    MappedFile mapped_{bytes_};
    std::unique_ptr<hdf5::Handle> file_;
    std::vector<Group> groups_;
    std::vector<std::string> misnamed_groups_;
    bool has_user_block_ = false;
};

} // namespace wirespeed::raw
