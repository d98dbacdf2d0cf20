#include "files/checksum.hpp"

#include "core/check.hpp"
#include "core/owner.hpp"
#include "io/file.hpp"

#include <fmt/ranges.h>
#include <libdeflate.h>
#include <openssl/evp.h>

#include <array>

namespace wirespeed {
namespace {

void each_block(std::filesystem::path const& path, auto const& use)
{
    in_context(path.string(), [&] {
        InputFile const file(path);
        Buffer buffer(std::min<std::uint64_t>(file.size(), 1U << 18U));
        for (std::uint64_t at = 0; at < file.size(); at += buffer.size()) {
            std::span const block = buffer.bytes().first(std::min<std::uint64_t>(buffer.size(), file.size() - at));
            file.read_into(at, block);
            use(block);
        }
    });
}

} // namespace

bool is_checksum_kind(std::string_view kind)
{
    return kind == usual_checksum || kind == "md5" || kind == "sha256";
}

std::string checksum_of(std::filesystem::path const& path, std::string_view kind)
{
    if (kind == usual_checksum) {
        std::uint32_t sum = 1;
        each_block(path, [&](Bytes block) { sum = libdeflate_adler32(sum, block.data(), block.size()); });
        return adler32_text(sum);
    }
    require(is_checksum_kind(kind), fmt::format("a checksum of the kind \"{:.20}\"", kind));
    Owner<EVP_MD_CTX*, EVP_MD_CTX_free> const state(EVP_MD_CTX_new());
    EVP_DigestInit_ex(state.get(), kind == "md5" ? EVP_md5() : EVP_sha256(), nullptr);
    each_block(path, [&](Bytes block) { EVP_DigestUpdate(state.get(), block.data(), block.size()); });
    std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
    unsigned size = 0;
    EVP_DigestFinal_ex(state.get(), digest.data(), &size);
    return fmt::format("{}:{:02x}", kind, fmt::join(std::span(digest).first(size), ""));
}

std::string adler32_text(std::uint32_t sum)
{
    return fmt::format("adler32:{:08x}", sum);
}

bool has_checksum(std::filesystem::path const& path, std::string_view checksum)
{
    return checksum_of(path, checksum.substr(0, checksum.find(':'))) == checksum;
}

} // namespace wirespeed
