#include "core/check.hpp"
#include "io/byte_reader.hpp"
#include "io/deflate.hpp"
#include "io/zip.hpp"

#include <zlib.h>

#include <algorithm>
#include <optional>
#include <utility>

namespace wirespeed {
namespace {

template <class Record>
void put(std::string& bytes, Record const& record)
{
    bytes.append(reinterpret_cast<char const*>(&record), sizeof record);
}

std::string zip64_extra(std::initializer_list<std::uint64_t> values)
{
    std::string field;
    put(field, zip::zip64_field);
    put(field, static_cast<std::uint16_t>(values.size() * sizeof(std::uint64_t)));
    for (std::uint64_t const value : values) {
        put(field, value);
    }
    return field;
}

template <class Narrow>
Narrow saturated(std::uint64_t value)
{
    return static_cast<Narrow>(std::min<std::uint64_t>(value, std::numeric_limits<Narrow>::max()));
}

/// The two headers of a member that starts at `offset`: local, then central.
/// \param is_widened  whether they have the zip64 extension even if they do not need it
std::pair<std::string, std::string> headers_of(PackedMember const& member, std::uint64_t offset, bool is_widened)
{
    bool const wide = is_widened || std::max({offset, member.size, member.stored.size}) >= zip::see_zip64;
    auto const narrow = [&](std::uint64_t value) { return wide ? zip::see_zip64 : saturated<std::uint32_t>(value); };
    auto const header = [&](auto record, std::string const& extra) {
        record.description = {.version_needed = static_cast<std::uint16_t>(wide ? 45 : 20),
                              .method = member.is_deflated ? zip::deflated : zip::stored,
                              .crc = member.crc,
                              .stored_size = narrow(member.stored.size),
                              .size = narrow(member.size),
                              .name_length = static_cast<std::uint16_t>(member.name.size()),
                              .extra_length = static_cast<std::uint16_t>(wide ? extra.size() : 0)};
        std::string bytes;
        put(bytes, record);
        return bytes + member.name + (wide ? extra : "");
    };
    return {
        header(zip::LocalHeader(), zip64_extra({member.size, member.stored.size})),
        header(zip::CentralHeader{.offset = narrow(offset)}, zip64_extra({member.size, member.stored.size, offset}))};
}

/// The member, without its content, whose local header we wrote at `offset`; and whether that has the zip64 extension.
std::pair<PackedMember, bool> written_at(InputFile const& file, std::uint64_t offset)
{
    auto const header =
        ByteReader(file.read(offset, sizeof(zip::LocalHeader)).bytes(), "a zip header").read<zip::LocalHeader>();
    if (header.signature != zip::LocalHeader().signature) {
        refuse("it is corrupt at byte {}", offset);
    }
    zip::Description const& said = header.description;
    Buffer const rest = file.read(offset + sizeof header, said.name_length + said.extra_length);
    ByteReader reader(rest.bytes(), "a zip header");
    PackedMember member{std::string(as_text(reader.take(said.name_length))),
                        {said.stored_size},
                        said.size,
                        said.crc,
                        said.method == zip::deflated};
    if (said.extra_length > 0) {
        reader.take(4);
        member.size = reader.read<std::uint64_t>();
        member.stored.size = std::min(reader.read<std::uint64_t>(), file.size());
    }
    return {member, said.extra_length > 0};
}

/// Adds the size and the checksums of stored bytes that follow a member's own.
void extend(PackedMember& member, PackedMember const& more)
{
    auto const size = static_cast<z_off_t>(more.size);
    member.crc = crc32_combine(member.crc, more.crc, size);
    member.adler32 = adler32_combine(member.adler32.value(), more.adler32.value(), size);
    member.stored.size = member.size += more.size;
}

class ZipWriter final : public ArchiveWriter, public PieceWriter {
  public:
    ZipWriter(std::unique_ptr<OutputFile> output, ArchiveMark const& start)
        : ArchiveWriter(std::move(output), {.checksum = start.checksum})
    {
        if (file().size() > 0) {
            InputFile const written(file().partial_path());
            for (std::uint64_t offset = 0; offset < written.size(); ++members_) {
                auto const [member, is_wide] = written_at(written, offset);
                auto const [local, central] = headers_of(member, offset, is_wide);
                directory_ += central;
                offset += local.size() + member.stored.size;
            }
        }
    }

    PackedMember pack(std::string name, Content content, bool compresses) const override
    {
        Checksums const sums = checksums_of(content);
        return {std::move(name), compresses ? Content::of(deflated(content, &scratch_)) : content,
                content.size,    sums.crc32,
                compresses,      compresses ? std::nullopt : std::optional(sums.adler32)};
    }

    PieceWriter* pieces() override { return this; }

    void append_piece(PackedMember const& piece, std::size_t head_bytes) override
    {
        if (!body_) {
            body_ = {file().size(), {.adler32 = 1}};
            file().write(bytes_of(std::string(headers_of(piece, 0, true).first.size() + head_bytes, '\0')));
        }
        piece.stored.pour([&](Bytes bytes) { file().write(bytes); });
        extend(body_->pieces, piece);
    }

    void drop_pieces() override
    {
        if (std::optional<Body> const body = std::exchange(body_, std::nullopt)) {
            file().truncate(body->offset);
        }
    }

    void close() override
    {
        drop_pieces();
        std::uint64_t const offset = file().size();
        std::uint64_t const size = directory_.size();
        if (offset + size >= zip::see_zip64 || members_ >= 0xFFFF) {
            put(directory_, zip::Zip64End{.entries_on_disk = members_,
                                          .entries = members_,
                                          .directory_size = size,
                                          .directory_offset = offset});
            put(directory_, zip::Zip64Locator{.end_offset = offset + size});
        }
        put(directory_, zip::End{.entries_on_disk = saturated<std::uint16_t>(members_),
                                 .entries = saturated<std::uint16_t>(members_),
                                 .directory_size = saturated<std::uint32_t>(size),
                                 .directory_offset = saturated<std::uint32_t>(offset)});
        put_in_file(bytes_of(directory_));
    }

  private:
    /// Of a member that still lacks its head.
    struct Body {
        std::uint64_t offset; ///< of the room for its local header
        PackedMember pieces;  ///< without their content
    };

    void write(PackedMember const& member) override
    {
        if (std::optional<Body> const body = std::exchange(body_, std::nullopt)) {
            complete(*body, member);
            return;
        }
        auto const [local, central] = headers_of(member, file().size(), false);
        put_in_file(bytes_of(local));
        put_in_file(member);
        directory_ += central;
    }

    void complete(Body const& body, PackedMember const& head)
    {
        PackedMember whole = head;
        extend(whole, body.pieces);
        std::pair<std::string, std::string> headers = headers_of(whole, body.offset, true);
        head.stored.pour([&](Bytes bytes) { headers.first += as_text(bytes); });
        put_before(body.offset, bytes_of(headers.first), body.pieces);
        directory_ += headers.second;
    }

    std::string directory_;
    std::optional<Body> body_;
    mutable RecyclingMemory scratch_; ///< large blocks that came and went with each member would fragment the heap
};

} // namespace

std::unique_ptr<ArchiveWriter> create_zip(std::unique_ptr<OutputFile> file, ArchiveMark const& start)
{
    return std::make_unique<ZipWriter>(std::move(file), start);
}

} // namespace wirespeed
