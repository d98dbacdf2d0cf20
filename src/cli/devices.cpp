#include "runtime/devices.hpp"

#include "cli/commands.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace wirespeed::cli {
namespace {

Answer devices()
{
    using report::Json;
    std::vector<std::string> lines;
    Json list;
    for (DeviceInfo const& device : list_devices()) {
        std::size_t const memory_mib = device.memory_bytes >> 20U;
        bool const exists = !device.product.empty();
        std::string const hardware = exists ? fmt::format("{}, {} MiB", device.product, memory_mib) : "";
        lines.push_back(fmt::format("{:10}{:10}{}{}{}", device.name, device.usable() ? "usable" : "unusable", hardware,
                                    exists && !device.usable() ? ": " : "", device.obstacle));
        list.push_back({{"name", device.name},
                        {"usable", device.usable()},
                        {"gpu", device.is_gpu},
                        {"reason", device.usable() ? Json() : Json(device.obstacle)},
                        {"product", exists ? Json(device.product) : Json()},
                        {"uuid", device.uuid.empty() ? Json() : Json(device.uuid)},
                        {"memory_mib", exists ? Json(memory_mib) : Json()}});
    }
    return {fmt::format("{}", fmt::join(lines, "\n")), {{"devices", list}, {"allowed_threads", allowed_threads()}}};
}

} // namespace

void add_devices(CLI::App& program)
{
    add_command(program, "devices", "List each back end and device, and why any is unusable", devices);
}

} // namespace wirespeed::cli
