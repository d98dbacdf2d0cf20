#include "runtime/cpu/select.hpp"

#include "core/simd.hpp"
#include "runtime/rules.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>

namespace wirespeed::cpu {
namespace {

/// Counts in the keys' own width, so that as many as possible share a vector; and in several vectors, so that no sum
/// waits for the one before it.
template <class Key>
int count_up_to(std::span<Key const> keys, Key pivot)
{
    constexpr std::size_t lanes = 256 / sizeof(Key);
    constexpr std::size_t longest_run = std::numeric_limits<Key>::max() / lanes * lanes;
    int count = 0;
    for (std::size_t first = 0; first < keys.size();) {
        std::array<Key, lanes> counts{};
        std::size_t const end = std::min(first + longest_run, keys.size());
        for (; first + lanes <= end; first += lanes) {
            for (std::size_t lane = 0; lane < lanes; ++lane) {
                counts[lane] += keys[first + lane] <= pivot ? 1 : 0;
            }
        }
        Key in_run = std::accumulate(counts.begin(), counts.end(), Key());
        for (; first < end; ++first) {
            in_run += keys[first] <= pivot ? 1 : 0;
        }
        count += in_run;
    }
    return count;
}

/// Bisects the range of values. Counting vectorises, which makes this several times faster than std::nth_element.
template <class Key>
Key select_key(std::span<Key const> keys, int rank)
{
    Key low = keys.front();
    Key high = keys.front();
    for (Key const key : keys) {
        low = std::min(low, key);
        high = std::max(high, key);
    }

    int below = 0; // keys, under `low` and up to `high`
    int up_to = static_cast<int>(keys.size());
    while (low < high && up_to - below > 1) {
        Key const pivot = std::midpoint(low, high);
        if (int const count = count_up_to(keys, pivot); count > rank) {
            high = pivot;
            up_to = count;
        } else {
            low = static_cast<Key>(pivot + 1);
            below = count;
        }
    }
    Key found = high;
    for (Key const key : keys) {
        Key const candidate = key >= low ? key : high;
        found = std::min(found, candidate);
    }
    return found;
}

WIRESPEED_VECTORISED float median_of_integers(std::span<std::int16_t const> values)
{
    return select_key(values, rules::median_rank(static_cast<int>(values.size())));
}

WIRESPEED_VECTORISED float select_float(std::span<float const> values, int rank, int* keys)
{
    std::ranges::transform(values, keys, [](float value) { return rules::ordered_bits(std::bit_cast<int>(value)); });
    return std::bit_cast<float>(rules::ordered_bits(select_key<int>({keys, values.size()}, rank)));
}

} // namespace

float median(std::span<std::int16_t const> values, Buffer& /*scratch*/)
{
    return median_of_integers(values);
}

float median(std::span<float const> values, Buffer& scratch)
{
    return select(values, rules::median_rank(static_cast<int>(values.size())), scratch);
}

float select(std::span<float const> values, int rank, Buffer& scratch)
{
    scratch.reserve(values.size_bytes());
    return select_float(values, rank, scratch.as<int>());
}

} // namespace wirespeed::cpu
