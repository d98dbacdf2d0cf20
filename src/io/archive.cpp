#include "io/archive.hpp"

#include "core/check.hpp"
#include "io/file.hpp"
#include "io/tar.hpp"
#include "io/zip.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string_view>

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

std::unique_ptr<ArchiveWriter> create_archive(std::filesystem::path const& path)
{
    Container const* const container = container_of(path);
    if (container == nullptr) {
        refuse("{}: the name must end in .npz, .zip, .tar, .tar.gz, .tar.bz2, .tar.xz or .tar.zst", path.string());
    }
    return container->tar_codec ? create_tar(path, *container->tar_codec) : create_zip(path);
}

std::string container_ending(std::filesystem::path const& path)
{
    Container const* const container = container_of(path);
    return container != nullptr ? std::string(container->ending) : std::string();
}

} // namespace wirespeed
