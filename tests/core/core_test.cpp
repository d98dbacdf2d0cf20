#include "core/buffer.hpp"
#include "core/fft.hpp"
#include "core/recent_cache.hpp"
#include "core/threads.hpp"
#include "support/support.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <numeric>

namespace wirespeed::test {
namespace {

TEST(SmoothLength, HasNoLargePrimeFactor)
{
    EXPECT_EQ(smooth_length(0), 1);
    EXPECT_EQ(smooth_length(11), 12);
    EXPECT_EQ(smooth_length(6299), 6300);
    EXPECT_EQ(smooth_length(6301), 6400);
}

TEST(RecentCache, EvictsTheLeastRecentlyUsed)
{
    RecentCache<char, int> cache(2);
    int made = 0;
    std::vector<int> found;
    for (char const key : std::string("abacab")) {
        found.push_back(*cache.get(key, [&] { return std::make_shared<int>(++made); }));
    }
    EXPECT_THAT(found, testing::ElementsAre(1, 2, 1, 3, 1, 4));
}

TEST(Buffer, IsAlignedAndWholeWhereverTheHeapPutsIt)
{
    std::vector<Buffer> buffers;
    for (int size = 1; size < 200; ++size) {
        std::ranges::fill(buffers.emplace_back(size).bytes(), static_cast<std::byte>(size));
    }
    for (Buffer const& buffer : buffers) {
        EXPECT_EQ(reinterpret_cast<std::uintptr_t>(buffer.data()) % Buffer::alignment, 0);
        EXPECT_EQ(std::ranges::count(buffer.bytes(), static_cast<std::byte>(buffer.size())), buffer.size());
    }
}

TEST(RecyclingMemory, ReusesOnlyFreedBlocks)
{
    RecyclingMemory memory;
    void const* const first = Buffer(1000, &memory).data();
    Buffer const second(1001, &memory);
    EXPECT_EQ(second.data(), first);
    EXPECT_NE(Buffer(1000, &memory).data(), first);
}

TEST(Threads, VisitEachItemOnceAndNeverShareASlot)
{
    Threads threads(2);
    std::vector<int> visits(10000);
    std::vector<std::atomic<int>> users(threads.count());
    threads.for_each(10000, [&](int item, int slot) {
        visits[item] += ++users.at(slot);
        --users[slot];
    });
    EXPECT_THAT(visits, testing::Each(1));
}

TEST(Threads, PassOnAFailure)
{
    auto const work = [](int item, int /*slot*/) {
        if (item == 77) {
            throw InputError("item 77");
        }
    };
    EXPECT_THAT([&] { Threads().for_each(100, work); }, is_refused_with("item 77"));
}

TEST(Threads, KeepToTheSlotsAllowance)
{
    setenv("OMP_NUM_THREADS", "1", 1);
    EXPECT_EQ(Threads().count(), 1);
    unsetenv("OMP_NUM_THREADS");
}

} // namespace
} // namespace wirespeed::test
