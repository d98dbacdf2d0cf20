#pragma once

#include "core/scope.hpp"

#include <optional>

namespace wirespeed::cli {

/// One line on standard error that redraws itself, and is wiped at the end. It shows only on a terminal.
class ProgressBar {
  public:
    explicit ProgressBar(char const* unit = "frames");
    ProgressBar(ProgressBar const&) = delete;
    ProgressBar& operator=(ProgressBar const&) = delete;
    ~ProgressBar();

    void show(int done, std::optional<int> total);

  private:
    char const* unit_;
    bool on_terminal_;
    Clock::time_point start_ = Clock::now();
    std::optional<Clock::time_point> drawn_;
};

} // namespace wirespeed::cli
