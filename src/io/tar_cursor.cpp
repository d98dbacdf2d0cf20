#include "io/tar_cursor.hpp"

#include "core/check.hpp"

#include <archive_entry.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

namespace wirespeed {

ArchiveHandle new_archive_handle()
{
    ArchiveHandle handle(archive_read_new(), archive_read_free);
    archive_read_support_filter_gzip(handle.get());
    archive_read_support_filter_bzip2(handle.get());
    archive_read_support_filter_xz(handle.get());
    archive_read_support_filter_zstd(handle.get());
    return handle;
}

void refuse_damaged(archive* handle)
{
    char const* const cause = archive_error_string(handle);
    refuse("the file is cut short or corrupt ({})", cause != nullptr ? cause : "its data ends early");
}

TarCursor::TarCursor(std::shared_ptr<InputFile const> file) : file_(std::move(file))
{
    if (file_->size() >= 2 && as_text(file_->read(0, 2).bytes()) == "\x1F\x8B") {
        gzip_.reset(gzdopen(fcntl(file_->descriptor(), F_DUPFD_CLOEXEC, 0), "rb"));
        gzbuffer(gzip_.get(), block_.size() / 2);
    }
    archive_read_support_format_tar(handle_.get());
    archive_read_set_options(handle_.get(), "tar:read_concatenated_archives"); // also reads up to the checksum
    if (archive_read_open2(handle_.get(), this, nullptr, supply, gzip_ ? nullptr : pass_over, nullptr) < ARCHIVE_WARN) {
        if (archive_errno(handle_.get()) == EILSEQ) {
            refuse("it is neither a zip nor a tar archive");
        }
        refuse_damaged(handle_.get());
    }
}

std::optional<TarCursor::Header> TarCursor::next()
{
    while (!has_ended_) {
        skip();
        std::uint64_t const start = position();
        archive_entry* entry = nullptr;
        int const status = archive_read_next_header(handle_.get(), &entry);
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN && status != ARCHIVE_EOF) {
            refuse_damaged(handle_.get());
        }
        widest_gap_ = std::max(widest_gap_, position() - start);
        has_ended_ = status == ARCHIVE_EOF;
        has_end_marker_ = has_ended_ && position() > start;
        is_in_member_ = !has_ended_;
        if (is_in_member_ && archive_entry_filetype(entry) != AE_IFDIR) {
            ++count_;
            char const* const name = archive_entry_pathname(entry);
            bool const is_as_stored = !is_compressed() && archive_entry_sparse_count(entry) == 0;
            return Header{name != nullptr ? name : "", static_cast<std::uint64_t>(archive_entry_size(entry)),
                          archive_entry_hardlink(entry) != nullptr || archive_entry_filetype(entry) != AE_IFREG,
                          is_as_stored ? std::optional(position()) : std::nullopt};
        }
    }
    return std::nullopt;
}

Buffer TarCursor::read(std::uint64_t count, std::pmr::memory_resource* memory)
{
    Buffer content(count, memory);
    if (std::cmp_not_equal(archive_read_data(handle_.get(), content.data(), count), count)) {
        refuse_damaged(handle_.get());
    }
    return content;
}

void TarCursor::skip()
{
    if (std::exchange(is_in_member_, false) && archive_read_data_skip(handle_.get()) < ARCHIVE_WARN) {
        refuse_damaged(handle_.get());
    }
}

bool TarCursor::is_compressed() const
{
    return gzip_ || archive_filter_code(handle_.get(), 0) != ARCHIVE_FILTER_NONE;
}

std::uint64_t TarCursor::position() const
{
    return archive_filter_bytes(handle_.get(), 0);
}

la_ssize_t TarCursor::supply(archive* handle, void* self, void const** data)
{
    auto& cursor = *static_cast<TarCursor*>(self);
    *data = cursor.block_.data();
    try {
        return static_cast<la_ssize_t>(cursor.gzip_ ? cursor.inflate_block() : cursor.read_block());
    } catch (std::exception const& error) { // it cannot cross libarchive
        archive_set_error(handle, EIO, "%s", error.what());
        return -1;
    }
}

la_int64_t TarCursor::pass_over(archive* /*handle*/, void* self, la_int64_t count)
{
    auto& cursor = *static_cast<TarCursor*>(self);
    std::uint64_t const passed = std::min<std::uint64_t>(count, cursor.file_->size() - cursor.offset_);
    cursor.offset_ += passed;
    return static_cast<la_int64_t>(passed);
}

std::size_t TarCursor::read_block()
{
    std::size_t const count = std::min<std::uint64_t>(block_.size(), file_->size() - offset_);
    file_->read_into(offset_, block_.bytes().first(count));
    offset_ += count;
    return count;
}

std::size_t TarCursor::inflate_block()
{
    lseek(file_->descriptor(), static_cast<off_t>(offset_), SEEK_SET); // the cursors share the descriptor's place
    int const count = gzread(gzip_.get(), block_.data(), block_.size());
    offset_ = lseek(file_->descriptor(), 0, SEEK_CUR);
    int status = Z_OK;
    gzerror(gzip_.get(), &status);
    if (count < 0 || (count == 0 && status != Z_OK)) {
        refuse("gzip: {}", status == Z_BUF_ERROR ? "the data ends early" : "bad data");
    }
    return count;
}

} // namespace wirespeed
