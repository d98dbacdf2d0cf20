#include "core/error.hpp"
#include "fuzz/target.hpp"

#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size)
{
    try {
        wirespeed::fuzz::parse(std::as_bytes(std::span(data, size)));
    } catch (wirespeed::InputError const&) { // a refusal is a right answer
    }
    return 0;
}
