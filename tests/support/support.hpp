#pragma once

#include "core/error.hpp"
#include "core/matrix.hpp"
#include "detector/detector.hpp"
#include "io/npy.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <filesystem>
#include <map>
#include <string>

namespace wirespeed::test {

/// A file of the tests' own, by its path under tests/.
std::filesystem::path test_file(std::string const& name);

/// tests/support/toy.jsonnet.
Detector const& toy_detector();

/// Its description, with the Jsonnet object `changes` added.
Description toy_description(std::string const& changes);

/// Why the first device of a back end cannot be used; empty if it can.
std::string obstacle_to(std::string const& back_end);

/// Noise on a pedestal, with pulses that cross rows and planes, in ADC counts.
Matrix<std::int16_t> toy_adc(int rows, int ticks, unsigned seed);

/// Every array of an archive, by its name without ".npy".
std::map<std::string, NpyArray> read_arrays(std::filesystem::path const& path);

/// A 2-D array of any type.
Matrix<double> as_matrix(NpyArray const& array);

/// The L2 norm of the difference, over that of `expected`.
double relative_error(Matrix<double> const& found, Matrix<double> const& expected);

/// An empty folder that is removed again.
class TemporaryFolder {
  public:
    TemporaryFolder();
    TemporaryFolder(TemporaryFolder const&) = delete;
    TemporaryFolder& operator=(TemporaryFolder const&) = delete;
    ~TemporaryFolder();

    std::filesystem::path operator/(std::string const& name) const { return path_ / name; }
    std::vector<std::string> names() const;

  private:
    std::filesystem::path path_;
};

/// For tests on the reference cases and data files. They skip unless WIRESPEED_REFERENCE_DIR names their folder.
class ReferenceTest : public testing::Test {
  protected:
    void SetUp() override;
    static std::filesystem::path reference(std::string const& name);
};

/// Matches a function that throws an InputError with `words` in its message.
inline auto is_refused_with(std::string const& words)
{
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(words));
}

} // namespace wirespeed::test
