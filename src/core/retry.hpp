#pragma once

#include "core/check.hpp"
#include "core/log.hpp"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <thread>

namespace wirespeed {

/// How often a server is tried before we give up.
inline int transfer_attempts()
{
    char const* const given = std::getenv("WIRESPEED_TRANSFER_ATTEMPTS");
    return given != nullptr ? static_cast<int>(std::strtol(given, nullptr, 10)) : 6;
}

/// Returns `work()`, which is called again after an Error that is no InputError. The waits double, from a second to a
/// minute.
auto with_retries(int attempts, auto const& work)
{
    for (int attempt = 1;; ++attempt) {
        try {
            return work();
        } catch (InputError const&) {
            throw;
        } catch (Error const& error) {
            if (attempt >= attempts) {
                throw;
            }
            warn(fmt::format("{}; trying again", error.what()));
        }
        std::this_thread::sleep_for(std::chrono::seconds(1 << std::min(attempt - 1, 6)));
    }
}

} // namespace wirespeed
