#pragma once

#include "io/file.hpp"

#include <archive.h>
#include <zlib.h>

#include <memory>
#include <optional>
#include <string>

namespace wirespeed {

using ArchiveHandle = std::unique_ptr<archive, decltype(&archive_read_free)>;

/// Knows only the codecs that are built into libarchive, so it never starts a helper program.
ArchiveHandle new_archive_handle();

/// With the cause of the call that has just failed.
[[noreturn]] void refuse_damaged(archive* handle);

/// A place in a tar archive, plain or compressed, which only moves forwards. Several may be open on one file, if one
/// thread at a time uses them.
class TarCursor {
  public:
    struct Header {
        std::string name;
        std::uint64_t size = 0;
        bool is_link = false;
        std::optional<std::uint64_t> offset; ///< of the content, if it lies in the file as it is
    };

    explicit TarCursor(std::shared_ptr<InputFile const> file);
    TarCursor(TarCursor const&) = delete;
    TarCursor& operator=(TarCursor const&) = delete;
    ~TarCursor() = default;

    /// Moves to the next member that is not a folder.
    std::optional<Header> next();

    /// Gives the next bytes of that member.
    Buffer read(std::uint64_t count, std::pmr::memory_resource* memory = std::pmr::get_default_resource());

    /// Moves past the rest of it.
    void skip();

    bool is_compressed() const;

    /// How many members `next` has given.
    std::size_t count() const { return count_; }

    /// The most bytes that lay between two members, or after the last. They are zeros, but for a header.
    std::uint64_t widest_gap() const { return widest_gap_; }

    /// Known once `next` has given nothing.
    bool has_end_marker() const { return has_end_marker_; }

  private:
    static la_ssize_t supply(archive* handle, void* self, void const** data);
    static la_int64_t pass_over(archive* handle, void* self, la_int64_t count);
    std::size_t read_block();
    std::size_t inflate_block();
    std::uint64_t position() const;

    std::shared_ptr<InputFile const> file_;
    std::uint64_t offset_ = 0; ///< of the file's next byte to be read
    /// zlib's reader, because libarchive's does not verify the checksum.
    std::unique_ptr<gzFile_s, decltype(&gzclose)> gzip_{nullptr, gzclose};
    Buffer block_{1U << 16U};
    ArchiveHandle handle_ = new_archive_handle();
    std::size_t count_ = 0;
    std::uint64_t widest_gap_ = 0;
    bool is_in_member_ = false;
    bool has_ended_ = false;
    bool has_end_marker_ = false;
};

} // namespace wirespeed
