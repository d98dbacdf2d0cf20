#include "runtime/cuda/kernel_table.hpp"

#include <map>
#include <utility>

namespace wirespeed::cuda {
namespace {

auto& table()
{
    static std::map<std::pair<std::string_view, bool>, void const*> kernels;
    return kernels;
}

} // namespace

KernelEntry::KernelEntry(std::string_view name, std::size_t element_size, void const* kernel)
{
    table()[{name, element_size == 2}] = kernel;
}

void const* find_kernel(std::string_view name, bool is_half)
{
    return table().at({name, is_half});
}

} // namespace wirespeed::cuda
