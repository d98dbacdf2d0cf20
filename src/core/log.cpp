#include "core/log.hpp"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

namespace wirespeed {

void warn(std::string_view message)
{
    static std::shared_ptr<spdlog::logger> const logger = [] {
        auto found = spdlog::get("wirespeed");
        if (!found) {
            found = spdlog::stderr_logger_mt("wirespeed");
            found->set_pattern("%n: %l: %v");
        }
        return found;
    }();
    logger->warn("{}", message);
}

} // namespace wirespeed
