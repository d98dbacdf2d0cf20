#pragma once

#include "core/check.hpp"

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <stop_token>

namespace wirespeed {

/// A new folder under TMPDIR. It goes with all that is in it, at the latest when a stop is requested.
class ScratchFolder {
  public:
    explicit ScratchFolder(std::stop_token const& stop = {}) : on_stop_(stop, [this] { remove(); }) {}
    ScratchFolder(ScratchFolder const&) = delete;
    ScratchFolder& operator=(ScratchFolder const&) = delete;
    ~ScratchFolder() { remove(); }

    std::filesystem::path const& path() const { return path_; }

  private:
    static std::filesystem::path make()
    {
        std::string name = std::filesystem::absolute(std::filesystem::temp_directory_path()) / "wirespeed-XXXXXX";
        if (mkdtemp(name.data()) == nullptr) {
            fail("{}: the folder cannot be made: {}", name, std::generic_category().message(errno));
        }
        return name;
    }

    void remove() const
    {
        std::error_code ignored;
        std::filesystem::remove_all(path_, ignored);
    }

    std::filesystem::path path_ = make();
    std::stop_callback<std::function<void()>> on_stop_;
};

} // namespace wirespeed
