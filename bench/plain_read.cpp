// Times the floor of a job: reading its files into the memory that a device reads fastest, and nothing else.

#include "core/threads.hpp"
#include "engine/processor.hpp"
#include "io/file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <deque>
#include <span>
#include <string>
#include <vector>

namespace wirespeed::bench {
namespace {

/// As much as one anode's fragments, so that the processor's cache helps no more than it does a job.
constexpr std::uint64_t piece_bytes = 27U << 20U;

double seconds_to_read(Processor const& processor, std::span<char* const> paths)
{
    std::deque<InputFile> const files(paths.begin(), paths.end());
    std::vector<std::pair<InputFile const*, std::uint64_t>> pieces;
    for (InputFile const& file : files) {
        for (std::uint64_t offset = 0; offset < file.size(); offset += piece_bytes) {
            pieces.emplace_back(&file, offset);
        }
    }
    std::vector<Buffer> targets(processor.threads().count());
    std::ranges::generate(targets, [&] { return Buffer(piece_bytes, processor.host_memory()); });

    Clock::time_point const start = Clock::now();
    processor.threads().for_each(static_cast<int>(pieces.size()), [&](int index, int slot) {
        auto const [file, offset] = pieces[index];
        file->read_into(offset, targets[slot].bytes().first(std::min(piece_bytes, file->size() - offset)));
    });
    return std::chrono::duration<double>(Clock::now() - start).count();
}

} // namespace
} // namespace wirespeed::bench

int main(int argc, char** argv)
{
    std::span const words(argv, argc);
    if (words.size() < 3) {
        std::fputs("usage: wirespeed_plain_read DEVICE FILE...\n", stderr);
        return 2;
    }
    try {
        wirespeed::Processor const processor({.detector = "builtin", .device = words[1]});
        fmt::print("{{\"seconds\": {}}}\n", wirespeed::bench::seconds_to_read(processor, words.subspan(2)));
        return 0;
    } catch (std::exception const& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}
