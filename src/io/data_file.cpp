#include "io/data_file.hpp"

#include "core/arithmetic.hpp"
#include "core/check.hpp"
#include "core/limits.hpp"
#include "io/file.hpp"
#include "io/tar_cursor.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <sstream>

namespace wirespeed {
namespace fs = std::filesystem;

namespace {

constexpr std::uint64_t block_size = 1U << 18U;

/// Of the first `bytes` of every `step`th block from `first` onwards.
std::string hash_blocks(InputFile const& file, std::uint64_t first, std::uint64_t step,
                        std::uint64_t bytes = block_size)
{
    std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> const state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
    EVP_DigestInit_ex(state.get(), EVP_sha256(), nullptr);
    for (std::uint64_t at = first * block_size; at < file.size(); at += step * block_size) {
        Buffer const block = file.read(at, std::min(bytes, file.size() - at));
        EVP_DigestUpdate(state.get(), block.data(), block.size());
    }
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    EVP_DigestFinal_ex(state.get(), digest.data(), nullptr);
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

/// Undoes whichever codec `content` is in, if any. Gives the size of all the text, of which it keeps `most_kept` bytes.
std::size_t decompress_into(std::string& text, Bytes content, std::size_t most_kept)
{
    ArchiveHandle const handle = new_archive_handle();
    archive_read_support_format_raw(handle.get());
    archive_entry* entry = nullptr;
    if (archive_read_open_memory(handle.get(), content.data(), content.size()) < ARCHIVE_WARN ||
        archive_read_next_header(handle.get(), &entry) != ARCHIVE_OK) {
        refuse_damaged(handle.get());
    }
    std::size_t size = 0;
    Buffer const block(1U << 16U);
    while (la_ssize_t const got = archive_read_data(handle.get(), block.data(), block.size())) {
        if (got < 0) {
            refuse_damaged(handle.get());
        }
        if (size += got; size > most_document_bytes) {
            refuse("its text is longer than the limit of {} MiB", most_document_bytes >> 20U);
        }
        text += as_text(block.bytes().first(size <= most_kept ? got : 0));
    }
    return size;
}

/// A very long text is measured before memory is taken for it.
std::string decompressed(Bytes content)
{
    std::string text;
    if (std::size_t const size = content.empty() ? 0 : decompress_into(text, content, 128U << 20U);
        size > text.size()) {
        text.clear();
        text.reserve(size);
        decompress_into(text, content, size);
    }
    return text;
}

} // namespace

std::vector<fs::path> data_folders()
{
    char const* const variable = std::getenv("WIRECELL_PATH");
    std::istringstream list(variable != nullptr ? variable : "");
    std::vector<fs::path> folders;
    for (std::string folder; std::getline(list, folder, ':');) {
        if (!folder.empty()) {
            folders.emplace_back(folder);
        }
    }
    return folders;
}

fs::path find_data_file(std::string const& name)
{
    std::error_code ignored;
    if (fs::exists(name, ignored)) {
        return name;
    }
    if (fs::path(name).is_absolute()) {
        refuse("the data file {} does not exist", name);
    }
    std::vector<std::string> searched;
    for (fs::path const& folder : data_folders()) {
        if (fs::exists(folder / name, ignored)) {
            return folder / name;
        }
        searched.push_back(folder.string());
    }
    refuse("the data file {} is neither in the working directory nor on WIRECELL_PATH ({}); "
           "point WIRECELL_PATH at a copy of wire-cell-data",
           name, searched.empty() ? "which is not set" : fmt::format("{}", fmt::join(searched, ":")));
}

FileIdentity identify_file(fs::path const& path)
{
    note_source(path);
    return {path, in_context(path.string(), [&] { return hash_blocks(InputFile(path), 0, 1); })};
}

std::string sampled_hash(fs::path const& path)
{
    return sampled_hash(path, block_size);
}

std::string sampled_hash(fs::path const& path, std::uint64_t sample_bytes)
{
    return in_context(path.string(), [&] {
        constexpr std::uint64_t most_blocks = 256;
        InputFile const file(path);
        std::uint64_t const blocks = divide_up(file.size(), block_size);
        bool const is_zip = file.size() > 1 && as_text(file.read(0, 2).bytes()) == "PK";
        std::uint64_t const skipped =
            is_zip ? blocks - std::min(blocks, 2 + blocks / 8192) : 0; // its end has every member's checksum
        std::uint64_t const step = is_zip ? 1 : std::max<std::uint64_t>(divide_up(blocks, most_blocks), 1);
        return hash_blocks(file, skipped, step, step > 1 ? sample_bytes : block_size);
    });
}

std::string sha256(Bytes content)
{
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<unsigned char const*>(content.data()), content.size(), digest.data());
    return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string read_text(fs::path const& path)
{
    std::string text = decompressed(read_file(path).bytes());
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        refuse("it is UTF-16 text; save it as UTF-8");
    }
    if (text.starts_with("\xEF\xBB\xBF")) {
        text.erase(0, 3);
    }
    return text;
}

} // namespace wirespeed
