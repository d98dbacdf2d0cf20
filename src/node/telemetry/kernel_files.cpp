#include "node/telemetry/kernel_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>

namespace wirespeed::node {

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept
{
    std::swap(descriptor_, other.descriptor_);
    return *this;
}

Descriptor::~Descriptor()
{
    if (descriptor_ >= 0) {
        close(descriptor_);
    }
}

Descriptor open_kernel_file(std::filesystem::path const& path)
{
    return Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

std::string kernel_text(Descriptor const& file)
{
    std::array<char, 4096> buffer;
    std::string_view text(buffer.data(), std::max<ssize_t>(pread(file.get(), buffer.data(), buffer.size(), 0), 0));
    text.remove_suffix(text.ends_with('\n') ? 1 : 0);
    return std::string(text);
}

std::string kernel_text(std::filesystem::path const& path)
{
    return kernel_text(open_kernel_file(path));
}

std::optional<double> kernel_number(std::filesystem::path const& path)
{
    return leading_number(kernel_text(path));
}

std::string_view field_of(std::string_view text, std::string_view key)
{
    while (!text.empty()) {
        std::string_view const line = text.substr(0, text.find('\n'));
        if (line.starts_with(key) && line.substr(key.size()).starts_with(':')) {
            return line.substr(std::min(line.find_first_not_of(" \t", key.size() + 1), line.size()));
        }
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    return {};
}

std::optional<double> leading_number(std::string_view text)
{
    double number = 0;
    bool const is_number = std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
    return is_number ? std::optional(number) : std::nullopt;
}

// Not std::filesystem, which takes several times as long over /proc.
std::vector<std::string> names_in(std::filesystem::path const& folder)
{
    std::vector<std::string> names;
    std::unique_ptr<DIR, int (*)(DIR*)> const listing(opendir(folder.c_str()), closedir);
    while (dirent const* const entry = listing ? readdir(listing.get()) : nullptr) {
        if (entry->d_name[0] != '.') {
            names.emplace_back(entry->d_name);
        }
    }
    return names;
}

} // namespace wirespeed::node
