#pragma once

#include "runtime/step.hpp"
#include "steps/plan.hpp"

namespace wirespeed {

/// The steps in their order, with their tables. Refuses a network that needs what the preset does not have.
Chain make_chain(Plan const& plan, bool gives_wiener = false);

} // namespace wirespeed
