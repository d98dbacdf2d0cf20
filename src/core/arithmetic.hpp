#pragma once

#include <concepts>
#include <type_traits>

namespace wirespeed {

/// The quotient rounded upwards; `count` >= 0 and `step` > 0.
template <std::integral T>
constexpr T divide_up(T count, std::type_identity_t<T> step)
{
    return (count + step - 1) / step;
}

/// The least multiple of `step` that is not below `count`.
template <std::integral T>
constexpr T round_up(T count, std::type_identity_t<T> step)
{
    return divide_up(count, step) * step;
}

constexpr double square(double value)
{
    return value * value;
}

} // namespace wirespeed
