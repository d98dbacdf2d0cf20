#include "core/check.hpp"
#include "io/tar.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <libdeflate.h>

#include <exception>
#include <utility>

namespace wirespeed {
namespace {

int add_codec(archive* handle, Codec codec)
{
    switch (codec) {
    case Codec::gzip:
        archive_write_add_filter_gzip(handle);
        return archive_write_set_options(handle, "gzip:!timestamp,gzip:compression-level=1");
    case Codec::bzip2:
        return archive_write_add_filter_bzip2(handle);
    case Codec::xz:
        archive_write_add_filter_xz(handle);
        return archive_write_set_options(handle, "xz:compression-level=1");
    case Codec::zstd:
        return archive_write_add_filter_zstd(handle);
    case Codec::none:
        break;
    }
    return ARCHIVE_OK;
}

class TarWriter final : public ArchiveWriter {
  public:
    TarWriter(std::unique_ptr<OutputFile> file, Codec codec, ArchiveMark const& start)
        : ArchiveWriter(std::move(file), start), is_compressed_(codec != Codec::none)
    {
        check(archive_write_set_format_ustar(handle_.get()));
        check(add_codec(handle_.get(), codec));
        check(archive_write_set_bytes_per_block(handle_.get(), 0)); // hand large members on without copying them
        check(archive_write_open(handle_.get(), this, nullptr, deliver, nullptr));
    }

    PackedMember pack(std::string name, Content content, bool /*compresses*/) const override
    {
        std::uint64_t const size = content.size;
        return {std::move(name), std::move(content), size};
    }

    ArchiveMark mark() const override
    {
        return {members_, ArchiveWriter::mark().bytes, is_compressed_ ? content_checksum_ : checksum()};
    }

    void close() override { check(archive_write_close(handle_.get())); }

  private:
    void write(PackedMember const& member) override
    {
        std::unique_ptr<archive_entry, decltype(&archive_entry_free)> const entry(archive_entry_new(),
                                                                                  archive_entry_free);
        archive_entry_set_pathname(entry.get(), member.name.c_str());
        archive_entry_set_mode(entry.get(), AE_IFREG | 0644U);
        archive_entry_set_size(entry.get(), static_cast<la_int64_t>(member.size));
        check(archive_write_header(handle_.get(), entry.get()));
        member.stored.pour([this](Bytes rest) {
            while (!rest.empty()) {
                rest = rest.subspan(check(archive_write_data(handle_.get(), rest.data(), rest.size())));
            }
        });
        check(archive_write_finish_entry(handle_.get()));
        if (is_compressed_) {
            content_checksum_ = checksum_after(member, content_checksum_);
        }
    }

    /// An exception cannot cross libarchive, so it waits in `failure_` for `check`.
    static la_ssize_t deliver(archive* /*handle*/, void* self, void const* data, std::size_t size)
    {
        auto& writer = *static_cast<TarWriter*>(self);
        try {
            writer.put_in_file({static_cast<std::byte const*>(data), size});
            return static_cast<la_ssize_t>(size);
        } catch (...) {
            writer.failure_ = std::current_exception();
            return -1;
        }
    }

    la_ssize_t check(la_ssize_t status)
    {
        if (failure_) {
            std::rethrow_exception(failure_);
        }
        if (status < ARCHIVE_OK) {
            char const* const cause = archive_error_string(handle_.get());
            fail("{}: writing failed: {}", file().path().string(),
                 cause != nullptr ? cause : "libarchive gave no cause");
        }
        return status;
    }

    bool is_compressed_;
    std::uint32_t content_checksum_ = 1;
    std::exception_ptr failure_;
    std::unique_ptr<archive, decltype(&archive_write_free)> handle_{archive_write_new(), archive_write_free};
};

} // namespace

std::unique_ptr<ArchiveWriter> create_tar(std::unique_ptr<OutputFile> file, Codec codec, ArchiveMark const& start)
{
    return std::make_unique<TarWriter>(std::move(file), codec, start);
}

std::uint32_t checksum_after(PackedMember const& member, std::uint32_t before)
{
    std::uint32_t sum = libdeflate_adler32(before, member.name.data(), member.name.size());
    member.stored.pour(
        [&](Bytes bytes) { sum = bytes.empty() ? sum : libdeflate_adler32(sum, bytes.data(), bytes.size()); });
    return sum;
}

} // namespace wirespeed
