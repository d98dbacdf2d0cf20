#include "core/error.hpp"
#include "core/log.hpp"
#include "fuzz/target.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>

std::string wirespeed::fuzz::as_file(Bytes content)
{
    static int const file = memfd_create("input", 0);
    if (ftruncate(file, 0) != 0 || pwrite(file, content.data(), content.size(), 0) < 0) {
        std::abort();
    }
    return "/proc/self/fd/" + std::to_string(file);
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(std::uint8_t const* data, std::size_t size)
{
    wirespeed::set_warning_handler([](std::string_view /*message*/) {});
    try {
        wirespeed::fuzz::parse(std::as_bytes(std::span(data, size)));
    } catch (wirespeed::InputError const&) { // a refusal is a right answer
    }
    return 0;
}
