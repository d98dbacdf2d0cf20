#include "cli/progress_bar.hpp"

#include "cli/commands.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdio>

namespace wirespeed::cli {
namespace {

constexpr char const* wipe_line = "\r\x1B[K";

} // namespace

ProgressBar::ProgressBar(char const* unit) : unit_(unit), on_terminal_(isatty(STDERR_FILENO) != 0) {}

ProgressBar::~ProgressBar()
{
    if (drawn_) {
        std::fputs(wipe_line, stderr);
    }
}

void ProgressBar::show(int done, std::optional<int> total)
{
    using namespace std::chrono_literals;
    Clock::time_point const now = Clock::now();
    if (!on_terminal_ || (drawn_ && now - *drawn_ < 100ms)) {
        return;
    }
    drawn_ = now;
    double const rate = done / std::chrono::duration<double>(now - start_).count();
    if (!total) {
        tell("{}{} {}, {:.1f} per second", wipe_line, done, unit_, rate);
        return;
    }
    constexpr int width = 24;
    int const all = std::max(*total, done);
    tell("{}[{:{}}] {}/{} {}, {:.1f} per second, {:.0f} s left", wipe_line,
         std::string(static_cast<std::size_t>(width) * done / all, '#'), width, done, all, unit_, rate,
         (all - done) / rate);
}

} // namespace wirespeed::cli
