#include "io/archive.hpp"
#include "io/file.hpp"
#include "io/npy.hpp"
#include "support/support.hpp"

#include <random>

namespace wirespeed::test {
namespace {

using Contents = std::vector<std::pair<std::string, std::string>>;

void write_all(std::filesystem::path const& path, Contents const& contents)
{
    auto const writer = create_archive(path);
    for (auto const& [name, text] : contents) {
        writer->append(writer->pack(name, Buffer::copy_of(bytes_of(text))));
    }
    writer->commit();
}

Contents read_all(std::filesystem::path const& path)
{
    Contents contents;
    auto const reader = open_archive(path);
    while (std::optional<Member> const member = reader->next()) {
        contents.emplace_back(member->name, as_text(member->load().bytes()));
    }
    return contents;
}

Contents sample_contents()
{
    std::string noise(3000, ' ');
    std::ranges::generate(noise,
                          [random = std::mt19937(1)]() mutable { return static_cast<char>('a' + random() % 16); });
    return {{"frame_*_0.npy", noise}, {"empty", ""}, {"block", std::string(512, 'x')}};
}

class Container : public testing::TestWithParam<std::string> {
  protected:
    TemporaryFolder folder_;
    std::filesystem::path path_ = folder_ / ("archive" + GetParam());
};

TEST_P(Container, KeepsItsMembersInOrder)
{
    write_all(path_, sample_contents());
    std::filesystem::rename(path_, folder_ / "misnamed.dat");
    EXPECT_EQ(read_all(folder_ / "misnamed.dat"), sample_contents());
}

TEST_P(Container, MayBeEmpty)
{
    write_all(path_, {});
    EXPECT_EQ(read_all(path_), Contents());
}

TEST_P(Container, NeverLosesAMemberSilentlyWhenCut)
{
    write_all(path_, sample_contents());
    std::string const whole(as_text(read_file(path_).bytes()));
    for (std::size_t size = 0; size < whole.size();
         size += size % 512 == 0 ? 1 : std::min<std::size_t>(37, 512 - size % 512)) {
        write_file(path_, whole.substr(0, size));
        try {
            ASSERT_EQ(read_all(path_), sample_contents()) << "cut to " << size;
        } catch (InputError const& error) {
            ASSERT_THAT(error.what(), testing::ContainsRegex("cut short|is empty|neither a zip"));
        }
    }
}

TEST_P(Container, AppearsOnlyOnCommit)
{
    write_file(path_, "an earlier result");
    {
        auto const writer = create_archive(path_);
        writer->append(writer->pack("half", Buffer::copy_of(bytes_of("done"))));
    }
    EXPECT_THAT(folder_.names(), testing::ElementsAre(path_.filename().string()));
    EXPECT_EQ(as_text(read_file(path_).bytes()), "an earlier result");
}

INSTANTIATE_TEST_SUITE_P(Each, Container, testing::Values(".npz", ".tar", ".tgz", ".tar.bz2", ".tar.xz", ".tar.zst"),
                         [](auto const& ending) { return ending.param.substr(ending.param.rfind('.') + 1); });

TEST(Archive, AChecksumCatchesAFlippedBit)
{
    TemporaryFolder const folder;
    for (std::string const name : {"a.npz", "a.tar.gz", "a.tar.bz2", "a.tar.xz"}) {
        write_all(folder / name, sample_contents());
        std::string bytes(as_text(read_file(folder / name).bytes()));
        bytes[1000] ^= 1;
        write_file(folder / name, bytes);
        EXPECT_THAT([&] { read_all(folder / name); }, is_refused_with("corrupt")) << name;
    }
}

TEST(Archive, AZipMayHaveMoreMembersThanSixteenBitsCount)
{
    TemporaryFolder const folder;
    auto const writer = create_archive(folder / "many.zip");
    PackedMember const member = writer->pack("same", Buffer::copy_of(bytes_of("text")));
    for (int count = 0; count < 70000; ++count) {
        writer->append(member);
    }
    writer->commit();
    EXPECT_EQ(read_all(folder / "many.zip").size(), 70000U);
}

NpyArray npy(std::string const& header, std::string const& data)
{
    std::string const preamble = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, static_cast<char>(header.size()), 0};
    return NpyArray(Buffer::copy_of(bytes_of(preamble + header + data)));
}

TEST(Npy, ReadsUnpaddedBigEndianFortranArrays)
{
    NpyArray const array = npy(R"({"shape":(2L,2L),"fortran_order":True,"descr":">i2"} )", {0, 1, 0, 2, 1, 0, -1, -1});
    EXPECT_THAT(array.integers(), testing::ElementsAre(1, 256, 2, -1));
}

TEST(Npy, RefusesWhatItCannotHold)
{
    auto const reading = [](std::string const& descr, std::string const& shape) {
        return [=] { npy("{'descr': " + descr + ", 'fortran_order': False, 'shape': " + shape + "}", "12345678"); };
    };
    EXPECT_THAT(reading("'<c8'", "(1,)"), is_refused_with("its dtype is \"<c8\""));
    EXPECT_THAT(reading("[('a', '<f4')]", "(1,)"), is_refused_with("structured"));
    EXPECT_THAT(reading("'<f4'", "(3,)"), is_refused_with("needs 12 bytes, but 8 are there"));
    EXPECT_THAT(reading("'<f4'", "(4294967296, 4294967296)"), is_refused_with("cut short"));
    EXPECT_THAT(reading("'<f4'", "(-1,)"), is_refused_with("no readable shape"));
}

} // namespace
} // namespace wirespeed::test
