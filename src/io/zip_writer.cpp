#include "io/deflate.hpp"
#include "io/zip.hpp"

#include <algorithm>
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

class ZipWriter final : public ArchiveWriter {
  public:
    explicit ZipWriter(std::filesystem::path const& path) : file_(path) {}

    PackedMember pack(std::string name, Content content, bool compresses) const override
    {
        return {std::move(name), compresses ? Content::of(deflated(content)) : content, content.size, crc_of(content),
                compresses};
    }

    void append(PackedMember const& member) override
    {
        std::uint64_t const offset = file_.size();
        bool const wide = std::max({offset, member.size, member.stored.size}) >= zip::see_zip64;
        auto const narrow = [&](std::uint64_t value) {
            return wide ? zip::see_zip64 : saturated<std::uint32_t>(value);
        };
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
        file_.write(bytes_of(header(zip::LocalHeader(), zip64_extra({member.size, member.stored.size}))));
        member.stored.pour([this](Bytes bytes) { file_.write(bytes); });
        directory_ += header(zip::CentralHeader{.offset = narrow(offset)},
                             zip64_extra({member.size, member.stored.size, offset}));
        ++entries_;
    }

    void commit() override
    {
        std::uint64_t const offset = file_.size();
        std::uint64_t const size = directory_.size();
        if (offset + size >= zip::see_zip64 || entries_ >= 0xFFFF) {
            put(directory_, zip::Zip64End{.entries_on_disk = entries_,
                                          .entries = entries_,
                                          .directory_size = size,
                                          .directory_offset = offset});
            put(directory_, zip::Zip64Locator{.end_offset = offset + size});
        }
        put(directory_, zip::End{.entries_on_disk = saturated<std::uint16_t>(entries_),
                                 .entries = saturated<std::uint16_t>(entries_),
                                 .directory_size = saturated<std::uint32_t>(size),
                                 .directory_offset = saturated<std::uint32_t>(offset)});
        file_.write(bytes_of(directory_));
        file_.commit();
    }

  private:
    OutputFile file_;
    std::string directory_;
    std::uint64_t entries_ = 0;
};

} // namespace

std::unique_ptr<ArchiveWriter> create_zip(std::filesystem::path const& path)
{
    return std::make_unique<ZipWriter>(path);
}

} // namespace wirespeed
