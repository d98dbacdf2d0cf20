#include "core/check.hpp"
#include "io/byte_reader.hpp"
#include "io/zip.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

namespace wirespeed {
namespace {

struct Entry {
    zip::Description description;
    std::uint64_t size;
    std::uint64_t stored_size;
    std::uint64_t offset; ///< of its local header
};

template <class Record>
Record read_record(ByteReader& reader)
{
    auto const record = reader.read<Record>();
    if (record.signature != Record().signature) {
        refuse("the zip archive is corrupt: a header is not where the directory puts it");
    }
    return record;
}

template <class Record>
Record read_record(InputFile const& file, std::uint64_t offset)
{
    Buffer const bytes = file.read(offset, sizeof(Record));
    ByteReader reader(bytes.bytes(), "a zip header");
    return read_record<Record>(reader);
}

Buffer read_directory(InputFile const& file)
{
    constexpr std::uint64_t longest_tail = sizeof(zip::Zip64Locator) + sizeof(zip::End) + 0xFFFF; // with a comment
    std::uint64_t const tail_size = std::min(file.size(), longest_tail);
    Buffer const tail = file.read(file.size() - tail_size, tail_size);
    std::size_t const end_at = as_text(tail.bytes()).rfind("PK\5\6");
    if (end_at == std::string_view::npos) {
        refuse(
            "the zip archive is cut short: its directory is missing (did the copy, or the job that wrote it, finish?)");
    }
    auto const end = ByteReader(tail.bytes().subspan(end_at), "the zip directory").read<zip::End>();
    if (end_at >= sizeof(zip::Zip64Locator)) {
        auto const locator = ByteReader(tail.bytes().subspan(end_at - sizeof(zip::Zip64Locator)), "the zip directory")
                                 .read<zip::Zip64Locator>();
        if (locator.signature == zip::Zip64Locator().signature) {
            auto const wide_end = read_record<zip::Zip64End>(file, locator.end_offset);
            return file.read(wide_end.directory_offset, wide_end.directory_size);
        }
    }
    return file.read(end.directory_offset, end.directory_size);
}

/// Replaces the values that did not fit in 32 bits.
void apply_zip64(Entry& entry, Bytes extra_fields)
{
    for (ByteReader fields(extra_fields, "a zip entry"); fields.rest().size() >= 4;) {
        auto const kind = fields.read<std::uint16_t>();
        ByteReader field(fields.take(fields.read<std::uint16_t>()), "a zip entry");
        for (std::uint64_t* const value : {&entry.size, &entry.stored_size, &entry.offset}) {
            if (kind == zip::zip64_field && *value == zip::see_zip64) {
                *value = field.read<std::uint64_t>();
            }
        }
    }
}

Buffer inflate(Bytes stored, std::uint64_t size, std::pmr::memory_resource* memory)
{
    constexpr std::uint64_t best_ratio = 1032; // of deflate; so a corrupt size cannot exhaust memory
    if (size / best_ratio > stored.size()) {
        refuse("it is corrupt: {} compressed bytes cannot hold {}", stored.size(), size);
    }
    std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> const inflater(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    Buffer content(size, memory);
    if (libdeflate_deflate_decompress(inflater.get(), stored.data(), stored.size(), content.data(), size, nullptr) !=
        LIBDEFLATE_SUCCESS) {
        refuse("it is corrupt: its compressed data cannot be inflated");
    }
    return content;
}

/// Where an entry's stored bytes begin. Refuses one that cannot be read.
std::uint64_t start_of(InputFile const& file, Entry const& entry)
{
    std::uint16_t const method = entry.description.method;
    if ((entry.description.flags & 1U) != 0) {
        refuse("it is encrypted");
    }
    if (method != zip::stored && method != zip::deflated) {
        refuse("it uses zip compression method {}, but only stored and deflated members can be read", method);
    }
    check_member_size(std::max(entry.size, entry.stored_size));
    auto const local = read_record<zip::LocalHeader>(file, entry.offset);
    return entry.offset + sizeof local + local.description.name_length + local.description.extra_length;
}

Buffer load(InputFile const& file, Entry const& entry, std::pmr::memory_resource* memory)
{
    file.check_unchanged(); // its checksum tells of a later change
    std::uint64_t const start = start_of(file, entry);
    Buffer content = entry.description.method == zip::stored
                         ? file.read(start, entry.stored_size, memory)
                         : inflate(file.read(start, entry.stored_size).bytes(), entry.size, memory);
    if (libdeflate_crc32(0, content.data(), content.size()) != entry.description.crc) {
        refuse("it is corrupt: its checksum is wrong");
    }
    return content;
}

/// With zlib, since libdeflate cannot stop early.
Buffer peek(InputFile const& file, Entry const& entry)
{
    bool const is_stored = entry.description.method == zip::stored;
    Buffer stored =
        file.read(start_of(file, entry), std::min(entry.stored_size, (is_stored ? 1 : 4) * Member::peeked_bytes));
    if (is_stored) {
        return stored;
    }
    Buffer content(std::min(entry.size, Member::peeked_bytes));
    z_stream stream{.next_in = stored.as<Bytef>(),
                    .avail_in = static_cast<uInt>(stored.size()),
                    .next_out = content.as<Bytef>(),
                    .avail_out = static_cast<uInt>(content.size())};
    inflateInit2(&stream, -MAX_WBITS);
    ::inflate(&stream, Z_SYNC_FLUSH);
    inflateEnd(&stream);
    if (stream.avail_out > 0) {
        refuse("it is corrupt: its compressed data cannot be inflated");
    }
    return content;
}

class ZipReader final : public ArchiveReader {
  public:
    ZipReader(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory)
        : file_(std::move(file)), memory_(memory), directory_(read_directory(*file_)),
          cursor_(directory_.bytes(), "the zip directory")
    {
    }

    std::optional<Member> next() override
    {
        while (!cursor_.rest().empty()) {
            auto const header = read_record<zip::CentralHeader>(cursor_);
            Entry entry{header.description, header.description.size, header.description.stored_size, header.offset};
            std::string name(as_text(cursor_.take(header.description.name_length)));
            apply_zip64(entry, cursor_.take(header.description.extra_length));
            cursor_.take(header.comment_length);
            if (!name.ends_with('/')) {
                return Member{.name = std::move(name),
                              .load = [file = file_, entry, memory = memory_] { return load(*file, entry, memory); },
                              .size = entry.size,
                              .peek = [file = file_, entry] { return peek(*file, entry); }};
            }
        }
        return std::nullopt;
    }

    bool is_stream() const override { return false; }

  private:
    std::shared_ptr<InputFile const> file_;
    std::pmr::memory_resource* memory_;
    Buffer directory_;
    ByteReader cursor_;
};

} // namespace

std::unique_ptr<ArchiveReader> open_zip(std::shared_ptr<InputFile const> file, std::pmr::memory_resource* memory)
{
    return std::make_unique<ZipReader>(std::move(file), memory);
}

} // namespace wirespeed
