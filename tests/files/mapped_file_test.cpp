#include "files/raw/mapped_file.hpp"
#include "support/support.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <random>

namespace wirespeed::test {
namespace {

class MappedBytes : public testing::Test {
  protected:
    MappedBytes()
    {
        std::ranges::generate(content_,
                              [random = std::minstd_rand(3)]() mutable { return static_cast<char>(random()); });
        write_file(path_, content_);
    }

    TemporaryFolder folder_;
    std::filesystem::path path_ = folder_ / "raw";
    std::string content_ = std::string(100'003, '\0');
};

TEST_F(MappedBytes, GivesAnyBytesWithinItsRange)
{
    InputFile const file(path_);
    raw::MappedFile const mapped(file);
    auto const range = mapped.range(5001, content_.size());
    if (!range) {
        GTEST_SKIP() << "this file system grants no leases";
    }
    Buffer const target(content_.size());
    for (std::size_t const count : {0, 1, 32'768, 32'769, 70'000}) {
        for (std::size_t const skew : {0, 3}) {
            std::span const bytes = target.bytes().subspan(skew, count);
            ASSERT_TRUE(range->copy(5001 + count % 7, bytes));
            EXPECT_TRUE(as_text(bytes) == content_.substr(5001 + count % 7, count)) << count;
        }
    }
    EXPECT_FALSE(range->copy(0, target.bytes().first(10)));
    EXPECT_FALSE(range->copy(content_.size() - 9, target.bytes().first(10)));

    EXPECT_EQ(open(path_.c_str(), O_WRONLY | O_TRUNC | O_NONBLOCK | O_CLOEXEC), -1) << "a writer has to wait";
    EXPECT_TRUE(range->copy(content_.size() - 10, target.bytes().first(10)));
}

TEST_F(MappedBytes, IsRefusedIfTheFileCouldShrinkOrHasShrunk)
{
    InputFile const file(path_);
    raw::MappedFile const mapped(file);
    int const writer = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    EXPECT_EQ(mapped.range(0, content_.size()), nullptr);
    close(writer);
    std::filesystem::resize_file(path_, 1000);
    EXPECT_EQ(mapped.range(0, content_.size()), nullptr);
}

} // namespace
} // namespace wirespeed::test
