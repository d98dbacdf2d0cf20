#include "io/data_file.hpp"

#include "core/check.hpp"
#include "io/file.hpp"
#include "io/tar.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <cstdlib>
#include <sstream>

namespace wirespeed {
namespace fs = std::filesystem;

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
    return {path, in_context(path.string(), [&] { return sha256(read_file(path).bytes()); })};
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
