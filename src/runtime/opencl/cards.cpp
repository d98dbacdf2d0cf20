#include "runtime/opencl/cards.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

namespace wirespeed::opencl {
namespace {

// Of cl_khr_device_uuid and cl_khr_pci_bus_info, which headers for OpenCL 1.2 may lack.
constexpr cl_device_info uuid_query = 0x106A;
constexpr cl_device_info pci_query = 0x410F;

constexpr int best_block_size = 128;
constexpr int least_block_size = 16;
constexpr std::size_t least_shared_bytes = 32U << 10U; // as OpenCL 1.2 promises

/// What `query(count, data, &count_found)` gives; nothing if it fails, as it does where there is none.
template <class Item, class Query>
std::vector<Item> listed(Query const& query)
{
    cl_uint count = 0;
    std::vector<Item> items(query(0, nullptr, &count) == CL_SUCCESS ? count : 0);
    return !items.empty() && query(count, items.data(), nullptr) == CL_SUCCESS ? items : std::vector<Item>();
}

std::string obstacle_of(cl_device_id device, gpu::CardFacts const& facts)
{
    if (property<cl_bool>(device, CL_DEVICE_AVAILABLE) == CL_FALSE) {
        return "its driver says that it is not available";
    }
    if (property<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE) {
        return "its driver has no compiler";
    }
    if (std::string const language = text_property(device, CL_DEVICE_OPENCL_C_VERSION); language < "OpenCL C 1.2") {
        return fmt::format("it has {}, but 1.2 is needed", language);
    }
    if (facts.block_size < least_block_size) {
        return fmt::format("its work groups have fewer than {} threads", least_block_size);
    }
    if (facts.shared_bytes < least_shared_bytes) {
        return fmt::format("it has under {} KiB of local memory", least_shared_bytes >> 10U);
    }
    return {};
}

gpu::CardFacts describe(cl_device_id device)
{
    auto const most_threads = std::min(property<std::size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE),
                                       property<std::array<std::size_t, 16>>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES)[0]);
    gpu::CardFacts facts{
        .info = {.product = text_property(device, CL_DEVICE_NAME),
                 .memory_bytes = property<cl_ulong>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
                 .is_gpu = (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) != 0},
        .block_size = static_cast<int>(std::bit_floor(std::min<std::size_t>(most_threads, best_block_size))),
        .shared_bytes = property<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE),
        .largest_allocation = property<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE)};
    facts.info.obstacle = obstacle_of(device, facts);

    std::string const extensions = text_property(device, CL_DEVICE_EXTENSIONS);
    if (extensions.find("cl_khr_pci_bus_info") != std::string::npos) {
        auto const [domain, bus, slot, function] = property<std::array<cl_uint, 4>>(device, pci_query);
        facts.pci_address = fmt::format("{:04x}:{:02x}:{:02x}.{:x}", domain, bus, slot, function);
    }
    if (is_nvidia(device) && extensions.find("cl_khr_device_uuid") != std::string::npos) {
        facts.info.uuid = gpu::nvidia_uuid(property<std::array<std::byte, 16>>(device, uuid_query));
    }
    return facts;
}

} // namespace

bool is_nvidia(cl_device_id device)
{
    return property<cl_uint>(device, CL_DEVICE_VENDOR_ID) == 0x10DE;
}

std::vector<FoundCard> find_cards()
{
    std::vector<FoundCard> cards;
    for (auto* const platform : listed<cl_platform_id>(clGetPlatformIDs)) {
        auto const devices_of_platform = [&](auto... rest) {
            return clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, rest...);
        };
        for (auto* const device : listed<cl_device_id>(devices_of_platform)) {
            cards.push_back({device, describe(device)});
        }
    }
    std::ranges::stable_partition(cards, [](FoundCard const& card) { return card.facts.info.is_gpu; });
    for (int index = 0; FoundCard & card : cards) {
        card.facts.info.name = fmt::format("opencl:{}", index++);
    }
    return cards;
}

} // namespace wirespeed::opencl
