#pragma once

#include "network/model.hpp"

#include <string>

namespace wirespeed::test {

/// A model with random weights, or else the traced file of that name in tests/network/models.
/// \param name  such as "residual" or "tangled" for those that are built here
Model toy_model(std::string const& name);

} // namespace wirespeed::test
