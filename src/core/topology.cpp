#include "core/topology.hpp"

#include "core/check.hpp"

#include <hwloc.h>

#include <cstdlib>
#include <fstream>

namespace wirespeed {
namespace {

hwloc_topology_t handle_of(std::shared_ptr<void> const& machine)
{
    return static_cast<hwloc_topology_t>(machine.get());
}

std::shared_ptr<hwloc_bitmap_s> new_core_set()
{
    return {hwloc_bitmap_alloc(), hwloc_bitmap_free};
}

} // namespace

Topology::Topology(std::string const& synthetic)
{
    hwloc_topology_t machine = nullptr;
    if (hwloc_topology_init(&machine) != 0) {
        fail("hwloc cannot start");
    }
    machine_.reset(machine, hwloc_topology_destroy);
    hwloc_topology_set_flags(machine, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
    if (!synthetic.empty() && hwloc_topology_set_synthetic(machine, synthetic.c_str()) != 0) {
        refuse("\"{}\" is not a topology in hwloc's notation", synthetic);
    }
    if (hwloc_topology_load(machine) != 0) {
        fail("hwloc cannot read this machine's topology");
    }
}

int Topology::node_count() const
{
    return hwloc_get_nbobjs_by_type(handle_of(machine_), HWLOC_OBJ_NUMANODE);
}

std::vector<int> Topology::cores_of(int node) const
{
    std::vector<int> cores;
    hwloc_obj const* const found = hwloc_get_numanode_obj_by_os_index(handle_of(machine_), node);
    for (int core = -1; found != nullptr && (core = hwloc_bitmap_next(found->cpuset, core)) >= 0;) {
        cores.push_back(core);
    }
    return cores;
}

std::shared_ptr<void> Topology::bind_thread(int node) const
{
    hwloc_obj const* const found = hwloc_get_numanode_obj_by_os_index(handle_of(machine_), node);
    auto const before = new_core_set();
    auto const near = new_core_set();
    if (found == nullptr || hwloc_get_cpubind(handle_of(machine_), before.get(), HWLOC_CPUBIND_THREAD) != 0) {
        return nullptr;
    }
    hwloc_bitmap_and(near.get(), before.get(), found->cpuset);
    if (hwloc_bitmap_iszero(near.get()) != 0 ||
        hwloc_set_cpubind(handle_of(machine_), near.get(), HWLOC_CPUBIND_THREAD) != 0) {
        return nullptr;
    }
    return {before.get(), [machine = machine_, before](void* /*same*/) {
                hwloc_set_cpubind(handle_of(machine), before.get(), HWLOC_CPUBIND_THREAD);
            }};
}

std::filesystem::path system_root()
{
    char const* const root = std::getenv("WIRESPEED_SYSROOT");
    return root != nullptr ? root : "/";
}

std::optional<int> numa_node_of(std::string const& pci_address)
{

    int node = -1; // also what the kernel gives if it does not know
    bool const is_known =
        std::ifstream(system_root() / "sys/bus/pci/devices" / pci_address / "numa_node") >> node && node >= 0;
    return is_known ? std::optional(node) : std::nullopt;
}

} // namespace wirespeed
