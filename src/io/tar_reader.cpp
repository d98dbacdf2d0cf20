#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/limits.hpp"
#include "io/tar.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>
#include <zlib.h>

#include <utility>

namespace wirespeed {
namespace {

using Handle = std::unique_ptr<archive, decltype(&archive_read_free)>;

/// Knows only the codecs that are built into libarchive, so it never starts a helper program.
Handle new_reader()
{
    Handle handle(archive_read_new(), archive_read_free);
    archive_read_support_filter_gzip(handle.get());
    archive_read_support_filter_bzip2(handle.get());
    archive_read_support_filter_xz(handle.get());
    archive_read_support_filter_zstd(handle.get());
    return handle;
}

[[noreturn]] void refuse_damaged(archive* handle)
{
    char const* const cause = archive_error_string(handle);
    refuse("the file is cut short or corrupt ({})", cause != nullptr ? cause : "its data ends early");
}

/// Fills `target`, unless the data ends first. Returns the number of bytes read.
std::size_t read_data(archive* handle, std::span<std::byte> target)
{
    la_ssize_t const got = archive_read_data(handle, target.data(), target.size());
    if (got < 0) {
        refuse_damaged(handle);
    }
    return got;
}

/// Feeds libarchive from zlib, because libarchive's own gzip reader does not verify the checksum.
class GzipSource {
  public:
    explicit GzipSource(InputFile const& file) : stream_(gzdopen(dup(file.descriptor()), "rb"), gzclose) {}

    static la_ssize_t supply(archive* handle, void* self, void const** data)
    {
        auto const& source = *static_cast<GzipSource*>(self);
        *data = source.block_.data();
        int const got = gzread(source.stream_.get(), source.block_.data(), source.block_.size());
        int status = Z_OK;
        gzerror(source.stream_.get(), &status);
        if (status != Z_OK) {
            archive_set_error(handle, EIO, "gzip: %s", status == Z_BUF_ERROR ? "the data ends early" : "bad data");
            return -1;
        }
        return got;
    }

  private:
    std::unique_ptr<gzFile_s, decltype(&gzclose)> stream_;
    Buffer block_{1U << 20U};
};

class TarReader final : public ArchiveReader {
  public:
    TarReader(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory)
        : file_(std::move(file)), memory_(memory), handle_(new_reader())
    {
        constexpr std::size_t block = 1U << 16U;
        archive_read_support_format_tar(handle_.get());
        archive_read_set_options(handle_.get(), "tar:read_concatenated_archives"); // also reads up to the checksum
        if (file_->size() >= 2 && as_text(file_->read(0, 2).bytes()) == "\x1F\x8B") {
            gzip_.emplace(*file_);
        }
        int const status = gzip_ ? archive_read_open(handle_.get(), &*gzip_, nullptr, GzipSource::supply, nullptr)
                                 : archive_read_open_fd(handle_.get(), file_->descriptor(), block);
        if (status < ARCHIVE_WARN) {
            if (archive_errno(handle_.get()) == EILSEQ) {
                refuse("it is neither a zip nor a tar archive");
            }
            refuse_damaged(handle_.get());
        }
    }

    std::optional<Member> next() override
    {
        archive_entry* entry = nullptr;
        do {
            int const status = ended_ ? ARCHIVE_EOF : archive_read_next_header(handle_.get(), &entry);
            if (status == ARCHIVE_EOF) {
                if (!is_stream() && file_->size() <= members_end_) {
                    refuse("the file is cut short: the tar archive lacks its end marker");
                }
                ended_ = true;
                return std::nullopt;
            }
            if (status != ARCHIVE_OK && status != ARCHIVE_WARN) {
                refuse_damaged(handle_.get());
            }
        } while (archive_entry_filetype(entry) == AE_IFDIR);

        char const* const name = archive_entry_pathname(entry);
        Member member{name != nullptr ? name : ""};
        in_context(fmt::format("member \"{}\"", member.name), [&] { member.load = loader(entry); });
        member.held_bytes = is_stream() ? archive_entry_size(entry) : 0;
        return member;
    }

    bool is_stream() const override { return gzip_ || archive_filter_code(handle_.get(), 0) != ARCHIVE_FILTER_NONE; }

  private:
    std::function<Buffer()> loader(archive_entry* entry)
    {
        if (archive_entry_hardlink(entry) != nullptr || archive_entry_filetype(entry) != AE_IFREG) {
            return
                []() -> Buffer { refuse("it is a link, not a file (tar -h --hard-dereference stores the content)"); };
        }
        auto const size = static_cast<std::uint64_t>(archive_entry_size(entry));
        check_member_size(size);
        if (!is_stream() && archive_entry_sparse_count(entry) == 0) {
            auto const offset = static_cast<std::uint64_t>(archive_filter_bytes(handle_.get(), 0));
            if (size > file_->size() - offset) {
                refuse("the file is cut short: only {} of the member's {} bytes are there", file_->size() - offset,
                       size);
            }
            members_end_ = round_up(offset + size, 512);
            return [file = file_, offset, size, memory = memory_] { return file->read(offset, size, memory); };
        }
        auto content = std::make_shared<Buffer>(size, memory_);
        if (read_data(handle_.get(), content->bytes()) != size) {
            refuse_damaged(handle_.get());
        }
        return [content] { return std::move(*content); };
    }

    std::shared_ptr<InputFile const> file_;
    std::pmr::memory_resource* memory_;
    std::optional<GzipSource> gzip_;
    Handle handle_;
    std::uint64_t members_end_ = 0; ///< in a plain tar
    bool ended_ = false;
};

} // namespace

std::unique_ptr<ArchiveReader> open_tar(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory)
{
    return std::make_unique<TarReader>(std::move(file), memory);
}

std::string decompressed(Bytes content)
{
    if (content.empty()) {
        return {};
    }
    Handle const handle = new_reader();
    archive_read_support_format_raw(handle.get());
    archive_entry* entry = nullptr;
    if (archive_read_open_memory(handle.get(), content.data(), content.size()) < ARCHIVE_WARN ||
        archive_read_next_header(handle.get(), &entry) != ARCHIVE_OK) {
        refuse_damaged(handle.get());
    }
    std::string text;
    Buffer const block(1U << 20U);
    while (std::size_t const got = read_data(handle.get(), block.bytes())) {
        if (text.size() + got > most_document_bytes) {
            refuse("its text is longer than the limit of {} MiB", most_document_bytes >> 20U);
        }
        text += as_text(block.bytes().first(got));
    }
    return text;
}

} // namespace wirespeed
