#include "support/support.hpp"

#include "io/archive.hpp"
#include "io/file.hpp"
#include "runtime/devices.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>

namespace wirespeed::test {
namespace fs = std::filesystem;

fs::path test_file(std::string const& name)
{
    char const* const moved = std::getenv("WIRESPEED_TESTS_DIR"); // for a build that runs on another machine
    return fs::path(moved != nullptr ? moved : WIRESPEED_TESTS_DIR) / name;
}

Detector const& toy_detector()
{
    static Detector const detector(read_description(test_file("support/toy.jsonnet")));
    return detector;
}

Description toy_description(std::string const& changes)
{
    TemporaryFolder const folder;
    fs::path const toy = fs::absolute(test_file("support/toy.jsonnet"));
    write_file(folder / "changed.jsonnet", "(import '" + toy.string() + "') + " + changes);
    return parse_description(Setting::from_json(read_description(folder / "changed.jsonnet").json), toy);
}

std::string obstacle_to(std::string const& back_end)
{
    std::vector<DeviceInfo> const devices = list_devices();
    return std::ranges::find_if(devices, [&](DeviceInfo const& info) { return info.name.starts_with(back_end); })
        ->obstacle;
}

Matrix<std::int16_t> toy_adc(int rows, int ticks, unsigned seed)
{
    std::mt19937 random(seed);
    std::normal_distribution noise(0.0, 8.0);
    std::vector<int> arrivals = {0, ticks - 1};
    for (int count = 0; count < ticks / 150; ++count) {
        arrivals.push_back(static_cast<int>(random() % ticks));
    }
    Matrix<std::int16_t> adc(rows, ticks);
    for (int row = 0; row < rows; ++row) {
        std::vector<double> waveform(ticks, row % 7 == 0 ? -20 : 900 + 100 * (row % 50));
        for (int const arrival : arrivals) {
            double const height = random() % 4 == 0 ? 100.0 + static_cast<double>(random() % 400) : 0;
            for (int tick = 0; tick < ticks; ++tick) {
                waveform[tick] += height * std::exp(-square((tick - arrival) / 4.0));
            }
        }
        std::ranges::transform(waveform, adc[row].begin(),
                               [&](double value) { return std::lround(value + noise(random)); });
    }
    return adc;
}

std::map<std::string, NpyArray> read_arrays(fs::path const& path)
{
    std::map<std::string, NpyArray> arrays;
    std::unique_ptr<ArchiveReader> const archive = open_archive(path);
    while (std::optional<Member> const member = archive->next()) {
        arrays.emplace(fs::path(member->name).stem().string(), NpyArray(member->load()));
    }
    return arrays;
}

Matrix<double> as_matrix(NpyArray const& array)
{
    Matrix<double> matrix(static_cast<int>(array.shape().at(0)), static_cast<int>(array.shape().at(1)));
    std::ranges::copy(array.reals(), matrix.flat().begin());
    return matrix;
}

double relative_error(Matrix<double> const& found, Matrix<double> const& expected)
{
    if (found.rows() != expected.rows() || found.columns() != expected.columns()) {
        return INFINITY;
    }
    double difference = 0;
    double norm = 0;
    for (std::size_t index = 0; index < found.flat().size(); ++index) {
        difference += square(found.flat()[index] - expected.flat()[index]);
        norm += square(expected.flat()[index]);
    }
    return difference == 0 ? 0 : std::sqrt(difference / norm);
}

TemporaryFolder::TemporaryFolder()
{
    std::string name = (fs::temp_directory_path() / "wirespeed-test-XXXXXX").string();
    if (mkdtemp(name.data()) == nullptr) {
        throw Error("cannot make " + name);
    }
    path_ = name;
}

TemporaryFolder::~TemporaryFolder()
{
    std::error_code ignored;
    fs::remove_all(path_, ignored);
}

std::vector<std::string> TemporaryFolder::names() const
{
    std::vector<std::string> found;
    for (fs::path const& file : fs::directory_iterator(path_)) {
        found.push_back(file.filename().string());
    }
    return found;
}

void ReferenceTest::SetUp()
{
    if (std::getenv("WIRESPEED_REFERENCE_DIR") == nullptr) {
        GTEST_SKIP() << "WIRESPEED_REFERENCE_DIR is not set";
    }
    setenv("WIRECELL_PATH", reference("data").c_str(), 1);
}

fs::path ReferenceTest::reference(std::string const& name)
{
    char const* const folder = std::getenv("WIRESPEED_REFERENCE_DIR");
    return fs::path(folder != nullptr ? folder : "") / name;
}

} // namespace wirespeed::test
