#pragma once

#include "node/telemetry/gpu.hpp"
#include "node/telemetry/kernel_files.hpp"

#include <mutex>

namespace wirespeed::node {

/// The right to change one card's power limit, with the duty to put it back. Until it has, a note in the user's state
/// folder holds the limit that it found, for `restore_power_limits` after a SIGKILL. Thread-safe.
class LimitGuard {
  public:
    /// Fails, with nothing changed, if this user may not set the limit. Refuses a card that has such a note already.
    explicit LimitGuard(Gpu& gpu);
    LimitGuard(LimitGuard const&) = delete;
    LimitGuard& operator=(LimitGuard const&) = delete;
    ~LimitGuard();

    /// \return  the limit as it then reads back
    double set(double watts);

    /// No `set` works after it. If it fails, it warns and leaves the note.
    bool restore() noexcept;

  private:
    Gpu& gpu_;
    double found_w_ = 0;
    std::filesystem::path note_;
    Descriptor lock_;
    std::mutex mutex_;
    std::optional<bool> is_restored_;
};

/// Puts back what sweeps that were killed had found.
/// \return  the UUID and the limit of each card
std::vector<std::pair<std::string, double>> restore_power_limits();

} // namespace wirespeed::node
