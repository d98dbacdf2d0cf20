#pragma once

#include "core/buffer.hpp"
#include "io/content.hpp"
#include "io/file.hpp"

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>

/// Zip and tar archives. The slow part of each member, inflating or deflating it, is a call of its own, so that
/// threads can share it while the archive itself is read or written in order.
namespace wirespeed {

/// One file in an archive.
struct Member {
    std::string name; ///< with its folders

    /// Gives the content. Call it once, from any thread, even after the reader is gone.
    std::function<Buffer()> load;
    std::uint64_t held_bytes = 0; ///< if the content is in memory already
    std::uint64_t size = 0;       ///< of the content

    /// Gives the first `peeked_bytes` of the content, without the memory for all of it. Call it once. It is null if
    /// the content is in memory already, or cannot be had.
    std::function<Buffer()> peek;
    static constexpr std::uint64_t peeked_bytes = 1024;
};

class ArchiveReader {
  public:
    virtual ~ArchiveReader() = default;

    /// The next file, in the order stored; folders are skipped.
    virtual std::optional<Member> next() = 0;

    /// True if `next` has to decompress each member to get past it, as in a compressed tar.
    virtual bool is_stream() const = 0;

    /// Once `next` has given nothing: why members may have been lost, or nothing.
    virtual std::string doubt() const { return {}; }
};

/// Refuses a size beyond the limit for a member.
void check_member_size(std::uint64_t size);

/// Tells the container by the file's content. Errors give the cause without the path.
/// \param memory  holds the members' content
std::unique_ptr<ArchiveReader> open_archive(std::filesystem::path const& path,
                                            std::pmr::memory_resource* memory = std::pmr::get_default_resource());

/// A member in the form in which its archive stores it.
struct PackedMember {
    std::string name;
    Content stored;
    std::uint64_t size = 0; ///< before compression
    std::uint32_t crc = 0;
    bool is_deflated = false;
    std::optional<std::uint32_t> adler32; ///< of the stored bytes, if it is known already
};

/// A place between two members.
struct ArchiveMark {
    std::uint64_t members = 0;
    std::uint64_t bytes = 0; ///< of the file; it means nothing in a compressed tar
    /// Adler-32 of those bytes or, in a compressed tar, of the members' names and content.
    std::optional<std::uint32_t> checksum;
};

/// Writes a member before its size is known. All but its head comes first, piece by piece. The archive's `append` then
/// takes the head as if that were the whole member.
class PieceWriter {
  public:
    virtual ~PieceWriter() = default;

    /// \param piece  packed under the member's name, and not compressed
    virtual void append_piece(PackedMember const& piece, std::size_t head_bytes) = 0;

    /// Takes back the pieces that have no head yet, as closing the archive does too.
    virtual void drop_pieces() = 0;
};

/// Writes an archive that Wire-Cell reads. It appears on `commit`, and its bytes depend on its members alone.
class ArchiveWriter {
  public:
    /// \param start  where `file` ends, if it has members already
    explicit ArchiveWriter(std::unique_ptr<OutputFile> file, ArchiveMark const& start = {})
        : members_(start.members), file_(std::move(file)), checksum_(start.checksum.value_or(1))
    {
    }
    virtual ~ArchiveWriter() = default;

    /// Thread-safe.
    /// \param compresses  false if the content would hardly shrink; only a zip can heed that
    virtual PackedMember pack(std::string name, Content content, bool compresses) const = 0;
    PackedMember pack(std::string name, Buffer content) const
    {
        return pack(std::move(name), Content::of(std::move(content)), true);
    }

    void append(PackedMember const& member);
    /// Null unless it is a zip.
    virtual PieceWriter* pieces() { return nullptr; }
    virtual ArchiveMark mark() const { return {members_, file_->size(), checksum_}; }

    /// Adler-32 of the file so far.
    std::uint32_t checksum() const { return checksum_; }

    /// Ends the archive, but leaves it under its partial name.
    virtual void close() = 0;
    void commit();

    OutputFile& file() { return *file_; }

  protected:
    virtual void write(PackedMember const& member) = 0;
    void put_in_file(Bytes bytes);
    void put_in_file(PackedMember const& member); ///< its stored bytes
    /// Fills the gap between `offset` and a body that ends the file, and counts both in the checksum.
    void put_before(std::uint64_t offset, Bytes head, PackedMember const& body);

    std::uint64_t members_ = 0;

  private:
    std::unique_ptr<OutputFile> file_;
    std::uint32_t checksum_;
};

/// Tells the container by the name: .npz or .zip; .tar, plain or with .gz, .bz2, .xz or .zst, or their short forms.
std::unique_ptr<ArchiveWriter> create_archive(std::filesystem::path const& path);

struct ResumedArchive {
    std::unique_ptr<ArchiveWriter> writer;
    std::size_t marks_reached;
};

/// The same, in a file that outlives a failure. It goes on from the last of `marks` up to which the file is whole.
ResumedArchive resume_archive(std::filesystem::path const& path, std::span<ArchiveMark const> marks);

/// Refuses a name that `create_archive` would.
void check_container_name(std::filesystem::path const& path);

/// Whether Wire-Cell takes a file of this name for the container that it is.
bool is_name_for_wire_cell(std::filesystem::path const& path);

/// Whether `resume_archive` has to copy all that it keeps.
bool is_compressed_as_a_whole(std::filesystem::path const& path);

/// The ending of `path` that names a container, such as ".tar.gz"; empty if it has none.
std::string container_ending(std::filesystem::path const& path);

} // namespace wirespeed
