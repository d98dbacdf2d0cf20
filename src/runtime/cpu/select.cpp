#include "runtime/cpu/select.hpp"

#include "core/simd.hpp"
#include "runtime/rules.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

namespace wirespeed::cpu {
namespace {

/// Counts in the keys' own width, so that as many as possible share a vector.
template <class Key>
int count_up_to(std::span<Key const> keys, Key pivot)
{
    constexpr std::size_t longest_run = std::numeric_limits<Key>::max();
    int count = 0;
    for (std::size_t first = 0; first < keys.size(); first += longest_run) {
        Key in_run = 0;
        for (Key const key : keys.subspan(first, std::min(longest_run, keys.size() - first))) {
            in_run += key <= pivot ? 1 : 0;
        }
        count += in_run;
    }
    return count;
}

/// Bisects the range of values. Counting vectorises, which makes this several times faster than std::nth_element.
template <class Key>
Key median_key(std::span<Key const> keys)
{
    Key low = keys.front();
    Key high = keys.front();
    for (Key const key : keys) {
        low = std::min(low, key);
        high = std::max(high, key);
    }
    int const rank = rules::median_rank(static_cast<int>(keys.size()));
    while (low < high) {
        Key const pivot = std::midpoint(low, high);
        if (count_up_to(keys, pivot) > rank) {
            high = pivot;
        } else {
            low = static_cast<Key>(pivot + 1);
        }
    }
    return low;
}

WIRESPEED_VECTORISED float median_of_integers(std::span<std::int16_t const> values)
{
    return median_key(values);
}

WIRESPEED_VECTORISED float median_of_floats(std::span<float const> values, int* keys)
{
    std::ranges::transform(values, keys, [](float value) { return rules::ordered_bits(std::bit_cast<int>(value)); });
    return std::bit_cast<float>(rules::ordered_bits(median_key<int>({keys, values.size()})));
}

} // namespace

float median(std::span<std::int16_t const> values, Buffer& /*scratch*/)
{
    return median_of_integers(values);
}

float median(std::span<float const> values, Buffer& scratch)
{
    scratch.reserve(values.size_bytes());
    return median_of_floats(values, scratch.as<int>());
}

} // namespace wirespeed::cpu
