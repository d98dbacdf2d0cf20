#include "io/disk_cache.hpp"
#include "io/file.hpp"
#include "support/support.hpp"

#include <cereal/types/vector.hpp>

#include <cstdlib>
#include <future>

namespace wirespeed::test {
namespace {

class DiskCache : public testing::Test {
  protected:
    void SetUp() override { use(folder_ / ""); }
    void TearDown() override { use(""); }
    static void use(std::filesystem::path const& folder) { setenv("WIRESPEED_CACHE", folder.c_str(), 1); }

    std::vector<int> get(std::string const& key)
    {
        return cached_on_disk("test-1", key, [&] {
            ++makings_;
            return std::vector<int>(100'000, static_cast<int>(key.size()));
        });
    }

    TemporaryFolder folder_;
    std::atomic<int> makings_ = 0;
};

TEST_F(DiskCache, MakesEachValueOnce)
{
    EXPECT_EQ(get("a"), get("a"));
    EXPECT_NE(get("a"), get("bb"));
    EXPECT_EQ(makings_, 2);
}

TEST_F(DiskCache, ReplacesADamagedEntry)
{
    std::vector<int> const expected = get("a");
    std::filesystem::path const entry = folder_ / folder_.names().at(0);
    for (std::size_t const size : {0, 3, 1000}) {
        std::filesystem::resize_file(entry, size);
        EXPECT_EQ(get("a"), expected);
    }
    get("a");
    EXPECT_EQ(makings_, 4);
}

TEST_F(DiskCache, DoesWithoutAFolderThatCannotBeWritten)
{
    write_file(folder_ / "file", "");
    use(folder_ / "file/below");
    EXPECT_EQ(get("a"), get("a"));
    EXPECT_EQ(makings_, 2);
}

TEST_F(DiskCache, ServesManyJobsAtOnce)
{
    std::vector<std::future<std::vector<int>>> jobs(16);
    std::ranges::generate(jobs, [&] { return std::async(std::launch::async, [&] { return get("abc"); }); });
    for (auto& job : jobs) {
        EXPECT_EQ(job.get(), std::vector<int>(100'000, 3));
    }
    EXPECT_EQ(folder_.names().size(), 1);
}

} // namespace

} // namespace wirespeed::test
