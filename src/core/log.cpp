#include "core/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <memory>
#include <mutex>
#include <string_view>
#include <utility>

namespace wirespeed {
namespace {

struct Listener {
    std::recursive_mutex mutex; ///< a handler may call back into the library
    WarningHandler handler;
};

Listener& listener()
{
    static auto& only = *new Listener; // never destroyed, since the host's static objects may still warn
    return only;
}

/// Ours is not registered, so that the host may still register its own under that name.
std::shared_ptr<spdlog::logger> logger()
{
    if (auto hosts = spdlog::get("wirespeed")) {
        return hosts;
    }
    auto ours = std::make_shared<spdlog::logger>("wirespeed", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    ours->set_pattern("%n: %l: %v");
    return ours;
}

} // namespace

WarningHandler set_warning_handler(WarningHandler handler)
{
    std::scoped_lock const lock(listener().mutex);
    return std::exchange(listener().handler, std::move(handler));
}

void warn(std::string_view message)
{
    std::scoped_lock const lock(listener().mutex);
    if (WarningHandler const handler = listener().handler) {
        handler(message);
    } else {
        logger()->warn("{}", message);
    }
}

} // namespace wirespeed
