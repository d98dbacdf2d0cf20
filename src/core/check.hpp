#pragma once

#include "core/error.hpp"

#include <fmt/core.h>

#include <string_view>
#include <utility>

namespace wirespeed {

/// Throws an InputError. State the cause alone: callers add the place with `in_context`.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args)
{
    throw InputError(fmt::format(cause, std::forward<Args>(args)...));
}

/// Refuses `what`, unless it is supported.
inline void require(bool is_supported, std::string_view what)
{
    if (!is_supported) {
        refuse("{} is not supported", what);
    }
}

/// Refuses a value outside a range that includes both its ends, and NaN.
inline void check_range(std::string_view what, double value, double least, double most)
{
    bool const is_within = value >= least && value <= most;
    if (!is_within) {
        refuse("{} must be from {} to {}, not {}", what, least, most, value);
    }
}

/// Throws an Error, for a failure that other input would not cure.
template <class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> cause, Args&&... args)
{
    throw Error(fmt::format(cause, std::forward<Args>(args)...));
}

/// Returns `work()`, and puts "`place`: " before the message of any InputError that it throws.
template <class Work>
decltype(auto) in_context(std::string_view place, Work const& work)
{
    try {
        return work();
    } catch (SetupError const& error) {
        throw SetupError(fmt::format("{}: {}", place, error.what()));
    } catch (InputError const& error) {
        refuse("{}: {}", place, error.what());
    }
}

/// Returns `work()`, which depends on the job's settings alone, and turns its InputError into a SetupError.
template <class Work>
decltype(auto) as_setup(Work const& work)
{
    try {
        return work();
    } catch (InputError const& error) {
        throw SetupError(error.what());
    }
}

} // namespace wirespeed
