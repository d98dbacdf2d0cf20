#include "io/archive.hpp"

#include "core/check.hpp"
#include "core/limits.hpp"
#include "io/file.hpp"
#include "io/tar.hpp"
#include "io/zip.hpp"

#include <libdeflate.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <regex>
#include <string_view>
#include <utility>

namespace wirespeed {
namespace {

struct Container {
    std::string_view ending;
    std::optional<Codec> tar_codec; ///< none for a zip
};

constexpr std::array<Container, 13> containers = {{
    {".npz", std::nullopt},
    {".zip", std::nullopt},
    {".tar", Codec::none},
    {".tar.gz", Codec::gzip},
    {".tgz", Codec::gzip},
    {".tar.bz2", Codec::bzip2},
    {".tbz", Codec::bzip2},
    {".tbz2", Codec::bzip2},
    {".tar.xz", Codec::xz},
    {".txz", Codec::xz},
    {".tar.zst", Codec::zstd},
    {".tar.zstd", Codec::zstd},
    {".tzst", Codec::zstd},
}};

Container const* container_of(std::filesystem::path const& path)
{
    std::string name = path.filename().string();
    std::ranges::transform(name, name.begin(), [](unsigned char letter) { return std::tolower(letter); });
    auto const* const found = std::ranges::find_if(containers, [&](auto const& c) { return name.ends_with(c.ending); });
    return found != containers.end() ? found : nullptr;
}

Container const& writable_container(std::filesystem::path const& path)
{
    Container const* const container = container_of(path);
    if (container == nullptr) {
        refuse("{}: the name must end in .npz, .zip, .tar, .tar.gz, .tar.bz2, .tar.xz or .tar.zst", path.string());
    }
    return *container;
}

/// A compressor cannot be taken up again, so what can still be read goes into a new file.
ResumedArchive copy_up_to(std::filesystem::path const& path, Codec codec, std::span<ArchiveMark const> marks)
{
    std::filesystem::path const partial = OutputFile::kept_path(path);
    std::unique_ptr<ArchiveReader> earlier;
    try {
        earlier = marks.empty() ? nullptr : open_archive(partial);
    } catch (InputError const&) { // the job was cut off before its first header
    }
    std::error_code ignored;
    std::filesystem::remove(partial, ignored); // it stays readable while it is open
    ResumedArchive resumed{create_tar(OutputFile::kept(path), codec), 0};
    ArchiveWriter& writer = *resumed.writer;
    for (ArchiveMark const& mark : earlier ? marks : marks.first(0)) {
        std::vector<PackedMember> members;
        std::uint32_t checksum = writer.mark().checksum.value();
        try {
            while (writer.mark().members + members.size() < mark.members) {
                std::optional<Member> const member = earlier->next();
                if (!member) {
                    return resumed;
                }
                checksum = checksum_after(members.emplace_back(writer.pack(member->name, member->load())), checksum);
            }
        } catch (InputError const&) { // where the job was cut off
            return resumed;
        }
        if (checksum != mark.checksum.value_or(checksum)) {
            return resumed;
        }
        std::ranges::for_each(members, [&](PackedMember const& member) { writer.append(member); });
        ++resumed.marks_reached;
    }
    return resumed;
}

/// Cuts a zip or a plain tar off at the last mark up to which it is as it was written.
ResumedArchive cut_back_to(std::filesystem::path const& path, bool is_tar, std::span<ArchiveMark const> marks)
{
    std::unique_ptr<OutputFile> file = OutputFile::kept(path);
    return in_context(file->partial_path().string(), [&] {
        InputFile const written(file->partial_path());
        Buffer const block(1U << 18U);
        ResumedArchive resumed{nullptr, 0};
        ArchiveMark last{.checksum = 1};
        for (ArchiveMark const& mark : marks) {
            if (mark.bytes > written.size()) {
                break;
            }
            std::uint32_t checksum = last.checksum.value();
            for (std::uint64_t at = last.bytes; at < mark.bytes; at += block.size()) {
                std::span const part = block.bytes().first(std::min<std::uint64_t>(block.size(), mark.bytes - at));
                written.read_into(at, part);
                checksum = libdeflate_adler32(checksum, part.data(), part.size());
            }
            if (mark.bytes < last.bytes || checksum != mark.checksum.value_or(checksum)) {
                break;
            }
            last = {mark.members, mark.bytes, checksum};
            ++resumed.marks_reached;
        }
        file->truncate(last.bytes);
        resumed.writer = is_tar ? create_tar(std::move(file), Codec::none, last) : create_zip(std::move(file), last);
        return resumed;
    });
}

} // namespace

std::unique_ptr<ArchiveReader> open_archive(std::filesystem::path const& path, std::pmr::memory_resource* memory)
{
    auto const file = std::make_shared<InputFile const>(path);
    if (file->size() == 0) {
        refuse("the file is empty");
    }
    Buffer const head = file->read(0, std::min<std::uint64_t>(file->size(), 6));
    std::string_view const start = as_text(head.bytes());
    if (start == "\x93NUMPY") {
        refuse("it is a single .npy array, not a zip or tar archive");
    }
    bool const is_zip = start.starts_with("PK\3\4") || start.starts_with("PK\5\6");
    return is_zip ? open_zip(file, memory) : open_tar(file, memory);
}

void check_member_size(std::uint64_t size)
{
    if (size > most_member_bytes) {
        refuse("its size, {} bytes, is beyond the limit of {} GiB for an array", size, (most_member_bytes + 1) >> 30U);
    }
}

void ArchiveWriter::append(PackedMember const& member)
{
    write(member);
    ++members_;
}

void ArchiveWriter::put_in_file(PackedMember const& member)
{
    member.stored.pour([&](Bytes bytes) { member.adler32 ? file_->write(bytes) : put_in_file(bytes); });
    if (member.adler32) {
        checksum_ = adler32_combine(checksum_, *member.adler32, static_cast<z_off_t>(member.stored.size));
    }
}

void ArchiveWriter::put_in_file(Bytes bytes)
{
    if (!bytes.empty()) { // a null pointer would restart the checksum
        file_->write(bytes);
        checksum_ = libdeflate_adler32(checksum_, bytes.data(), bytes.size());
    }
}

void ArchiveWriter::put_before(std::uint64_t offset, Bytes head, PackedMember const& body)
{
    file_->write_at(offset, head);
    checksum_ = adler32_combine(libdeflate_adler32(checksum_, head.data(), head.size()), body.adler32.value(),
                                static_cast<z_off_t>(body.size));
}

void ArchiveWriter::commit()
{
    close();
    file_->commit();
}

std::unique_ptr<ArchiveWriter> create_archive(std::filesystem::path const& path)
{
    std::optional<Codec> const codec = writable_container(path).tar_codec;
    auto file = std::make_unique<OutputFile>(path);
    return codec ? create_tar(std::move(file), *codec) : create_zip(std::move(file));
}

ResumedArchive resume_archive(std::filesystem::path const& path, std::span<ArchiveMark const> marks)
{
    std::optional<Codec> const codec = writable_container(path).tar_codec;
    return is_compressed_as_a_whole(path) ? copy_up_to(path, codec.value(), marks)
                                          : cut_back_to(path, codec.has_value(), marks);
}

void check_container_name(std::filesystem::path const& path)
{
    writable_container(path);
}

bool is_name_for_wire_cell(std::filesystem::path const& path)
{
    // It looks for these words anywhere, in small letters, after a dot or an underscore.
    static std::regex const word(R"([_.](npz|zip|tar|t?gz|t?bz2|tbz|t?xz|t?zst)\b)");
    std::string const ending = container_ending(path);
    std::string const name = path.filename().string();
    return name.ends_with(ending) && ending != ".tar.zstd" &&
           !std::regex_search(name.substr(0, name.size() - ending.size()), word);
}

bool is_compressed_as_a_whole(std::filesystem::path const& path)
{
    return writable_container(path).tar_codec.value_or(Codec::none) != Codec::none;
}

std::string container_ending(std::filesystem::path const& path)
{
    Container const* const container = container_of(path);
    return container != nullptr ? std::string(container->ending) : std::string();
}

} // namespace wirespeed
