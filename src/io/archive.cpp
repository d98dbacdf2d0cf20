#include "io/archive.hpp"

#include "core/check.hpp"
#include "core/limits.hpp"
#include "io/file.hpp"
#include "io/tar.hpp"
#include "io/zip.hpp"

#include <algorithm>
#include <array>
#include <cctype>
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
    std::unique_ptr<ArchiveReader> earlier;
    auto const next_member = [&, partial = OutputFile::kept_path(path)]() -> std::optional<Member> {
        try {
            earlier = earlier ? std::move(earlier) : open_archive(partial);
            return earlier->next();
        } catch (InputError const&) { // where the job was cut off
            return std::nullopt;
        }
    };
    std::vector<Member> waiting;
    std::optional<Member> member = marks.empty() ? std::nullopt : next_member();
    std::error_code ignored;
    std::filesystem::remove(OutputFile::kept_path(path), ignored); // it stays readable while it is open
    ResumedArchive resumed{create_tar(OutputFile::kept(path), codec, 0), 0};
    for (; member; member = resumed.marks_reached < marks.size() ? next_member() : std::nullopt) {
        waiting.push_back(std::move(*member));
        if (resumed.writer->mark().members + waiting.size() == marks[resumed.marks_reached].members) {
            for (Member const& whole : std::exchange(waiting, {})) {
                resumed.writer->append(resumed.writer->pack(whole.name, whole.load()));
            }
            ++resumed.marks_reached;
        }
    }
    return resumed;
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

void ArchiveWriter::commit()
{
    close();
    file_->commit();
}

std::unique_ptr<ArchiveWriter> create_archive(std::filesystem::path const& path)
{
    std::optional<Codec> const codec = writable_container(path).tar_codec;
    auto file = std::make_unique<OutputFile>(path);
    return codec ? create_tar(std::move(file), *codec, 0) : create_zip(std::move(file), {});
}

ResumedArchive resume_archive(std::filesystem::path const& path, std::span<ArchiveMark const> marks)
{
    std::optional<Codec> const codec = writable_container(path).tar_codec;
    if (codec && *codec != Codec::none) {
        return copy_up_to(path, *codec, marks);
    }
    std::unique_ptr<OutputFile> file = OutputFile::kept(path);
    std::size_t const reached = std::ranges::upper_bound(marks, file->size(), {}, &ArchiveMark::bytes) - marks.begin();
    ArchiveMark const last = reached > 0 ? marks[reached - 1] : ArchiveMark();
    file->truncate(last.bytes);
    std::filesystem::path const partial = OutputFile::kept_path(path);
    return {codec ? create_tar(std::move(file), *codec, last.members)
                  : in_context(partial.string(), [&] { return create_zip(std::move(file), partial); }),
            reached};
}

void check_container_name(std::filesystem::path const& path)
{
    writable_container(path);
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
