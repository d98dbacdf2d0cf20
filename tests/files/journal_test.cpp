#include "files/journal.hpp"
#include "io/data_file.hpp"
#include "support/support.hpp"

#include <fstream>

namespace wirespeed::test {
namespace {

// What follows a damaged line counts frames from it, and so cannot be trusted either.
TEST(Journal, EndsAtItsFirstDamagedLineAndGoesOnFromThere)
{
    TemporaryFolder const folder;
    std::ofstream(folder / "out.npz.journal") << "{\"line\":1}\n{\"li\n{\"line\":3}\n{\"cut off";
    Journal journal(folder / "out.npz");
    EXPECT_THAT(journal.take_earlier(), testing::ElementsAre(nlohmann::json{{"line", 1}}));
    journal.append({{"line", 2}});
    EXPECT_EQ(read_text(folder / "out.npz.journal"), "{\"line\":1}\n{\"line\":2}\n");
}

} // namespace
} // namespace wirespeed::test
