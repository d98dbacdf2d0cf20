#pragma once

#include "node/sweeps/pack.hpp"
#include "report/json.hpp"
#include "report/page.hpp"

namespace wirespeed::report {

inline constexpr char const* pack_format = "wirespeed-pack";

/// As it is stored, too. docs/sizing.md lists the keys.
Json figures_of(node::PackResult const& result);

/// These two take those figures.
std::string pack_advice(Json const& figures);
void add_pack(Page& page, Json const& figures);

} // namespace wirespeed::report
