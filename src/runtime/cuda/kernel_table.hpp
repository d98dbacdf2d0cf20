#pragma once

#include <cstddef>
#include <string_view>

namespace wirespeed::cuda {

inline constexpr int block_size = 128;

/// A static one of these makes a kernel known by its name.
struct KernelEntry {
    /// \param element_size  of the tensors that it was built for
    KernelEntry(std::string_view name, std::size_t element_size, void const* kernel);
};

/// As cudaLaunchKernel takes it.
void const* find_kernel(std::string_view name, bool is_half);

} // namespace wirespeed::cuda
