#include "support/toy_processor.hpp"

namespace wirespeed::test {

INSTANTIATE_TEST_SUITE_P(Each, ToyProcessor, testing::Values("cpu", "cuda", "opencl"),
                         [](auto const& device) { return device.param; });

} // namespace wirespeed::test
