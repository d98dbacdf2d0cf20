#pragma once

#include "node/telemetry/gpu.hpp"

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace wirespeed::node {

/// A GPU as CUDA_VISIBLE_DEVICES and its like may name it.
struct GpuNames {
    int number = -1; ///< -1 if no number means it
    std::vector<std::string> ids;
};

/// Each by its place in the list, and by its UUID.
std::vector<GpuNames> names_in_order(std::span<std::shared_ptr<Gpu> const> gpus);

struct VisibleGpus {
    std::vector<std::size_t> chosen; ///< among the candidates, in the order of the list
    bool uses_numbers = false;
    std::string problem; ///< with the entry that hid all after it
};

/// \param list  numbers, ids, or beginnings that fit one id only, with commas between them
VisibleGpus choose_visible(std::string_view variable, std::string const& list, std::span<GpuNames const> candidates);

} // namespace wirespeed::node
