#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wirespeed::node {

/// Owns a file descriptor, or -1.
class Descriptor {
  public:
    explicit Descriptor(int descriptor = -1) : descriptor_(descriptor) {}
    Descriptor(Descriptor&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}
    Descriptor& operator=(Descriptor&& other) noexcept;
    ~Descriptor();

    int get() const { return descriptor_; }

  private:
    int descriptor_;
};

/// Files of /proc and /sys come and go, and may refuse to be read. These give nothing in that case.
Descriptor open_kernel_file(std::filesystem::path const& path);

/// Its first few kilobytes as they are now, without the last newline.
std::string kernel_text(Descriptor const& file);
std::string kernel_text(std::filesystem::path const& path);

std::optional<double> kernel_number(std::filesystem::path const& path);

/// The rest of the line that begins with `key` and a colon, without the blanks before it.
std::string_view field_of(std::string_view text, std::string_view key);

/// The number that `text` begins with.
std::optional<double> leading_number(std::string_view text);

/// The names in a folder.
std::vector<std::string> names_in(std::filesystem::path const& folder);

} // namespace wirespeed::node
