#include "io/archive.hpp"
#include "support/support.hpp"

#include <rapidcheck/gtest.h>
#include <zlib.h>

#include <random>

namespace wirespeed::test {
namespace {

namespace fs = std::filesystem;

void append_member(ArchiveWriter& writer, std::size_t index)
{
    std::string content(index * 7919 % 300'000, ' ');
    std::ranges::generate(content, [random = std::minstd_rand(index + 1)]() mutable { return 'a' + random() % 26; });
    writer.append(writer.pack(std::to_string(index), Buffer::copy_of(bytes_of(content))));
}

TEST(PieceWriter, KeepsTheMembersThatGetAHead)
{
    TemporaryFolder const folder;
    auto const writer = create_archive(folder / "a.npz");
    auto const packed = [&](std::string_view text) {
        return writer->pack("a", Content::of(Buffer::copy_of(bytes_of(text))), false);
    };
    writer->pieces()->append_piece(packed("given up"), 9);
    writer->pieces()->drop_pieces();
    for (std::string_view const piece : {"one ", "", "two"}) {
        writer->pieces()->append_piece(packed(piece), 5);
    }
    writer->append(packed("head "));
    writer->pieces()->append_piece(packed("left open"), 2);
    writer->commit();

    auto const reader = open_archive(folder / "a.npz");
    EXPECT_EQ(as_text(reader->next().value().load().bytes()), "head one two");
    EXPECT_FALSE(reader->next());
    Buffer const file = read_file(folder / "a.npz");
    EXPECT_EQ(writer->checksum(), adler32(1, file.as<Bytef>(), file.size()));
}

RC_GTEST_PROP(ResumedArchive, EndsAsAnUnbrokenOneWhereverItWasCut, ())
{
    std::string const name = *rc::gen::element<std::string>("a.npz", "a.tar", "a.tar.gz", "a.tar.zst");
    std::size_t const count = *rc::gen::inRange(1, 9);
    TemporaryFolder const folder;
    std::vector<ArchiveMark> marks;
    {
        auto const writer = resume_archive(folder / name, {}).writer;
        while (marks.size() < count) {
            append_member(*writer, 2 * marks.size());
            append_member(*writer, 2 * marks.size() + 1);
            marks.push_back(writer->mark());
        }
        writer->close();
    }
    fs::path const partial = OutputFile::kept_path(folder / name);
    Buffer const unbroken = read_file(partial);
    fs::resize_file(partial, *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, unbroken.size() + 1)));

    auto const [writer, reached] = resume_archive(folder / name, marks);
    for (std::size_t index = 2 * reached; index < 2 * count; ++index) {
        append_member(*writer, index);
    }
    writer->commit();
    RC_ASSERT(std::ranges::equal(read_file(folder / name).bytes(), unbroken.bytes()));
    RC_ASSERT(folder.names().size() == 1U);
}

TEST(ResumedArchive, MayBeAZipOfMoreThan4GiB)
{
    TemporaryFolder const folder;
    Buffer const block = Buffer::copy_of(bytes_of(std::string(1U << 20U, 'x')));
    Content const large{std::uint64_t(4097) << 20U, [&](Content::Sink const& sink) {
                            for (int count = 0; count < 4097; ++count) {
                                sink(block.bytes());
                            }
                        }};
    auto writer = resume_archive(folder / "a.npz", {}).writer;
    writer->append(writer->pack("large", large, false));
    append_member(*writer, 1);
    writer = resume_archive(folder / "a.npz", std::array{writer->mark()}).writer;
    append_member(*writer, 2);
    writer->commit();

    auto const reader = open_archive(folder / "a.npz");
    EXPECT_EQ(reader->next().value().name, "large");
    EXPECT_EQ(reader->next().value().load().size(), 7919);
    EXPECT_EQ(reader->next().value().load().size(), 2 * 7919);
}

} // namespace

} // namespace wirespeed::test
