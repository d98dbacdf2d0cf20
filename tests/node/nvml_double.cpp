// A stand-in for NVIDIA's management library, compiled against NVIDIA's own header. The folder that NVML_DOUBLE names
// holds its state: tests/cli/cards.py writes it, and says what each key means.

#include <nlohmann/json.hpp>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr unsigned long long mib = 1U << 20U;

fs::path folder()
{
    return std::getenv("NVML_DOUBLE");
}

json cards()
{
    return json::parse(std::ifstream(folder() / "cards.json"));
}

/// A handle is 100 times one more than the card's index, plus one more than the MIG instance's.
nvmlDevice_t handle_of(std::size_t card, std::size_t instance_plus_one)
{
    return reinterpret_cast<nvmlDevice_t>(100 * (card + 1) + instance_plus_one); // NOLINT(performance-no-int-to-ptr)
}

json card_at(nvmlDevice_t device)
{
    auto const number = reinterpret_cast<std::uintptr_t>(device);
    json card = cards().at(number / 100 - 1);
    if (number % 100 != 0) {
        card.update(json(card["instances"].at(number % 100 - 1)));
    }
    return card;
}

/// Hangs or fails, if the card is set to do so in `function`, and otherwise lets `fill` answer.
nvmlReturn_t answer(nvmlDevice_t device, char const* function, auto const& fill)
{
    json const card = card_at(device);
    if (card["hangs"].contains(function)) {
        std::ofstream(folder() / "hung", std::ios::app) << getpid() << '\n';
        while (card_at(device)["hangs"].contains(function)) {
            usleep(500'000);
        }
    }
    if (card["fails"].contains(function)) {
        return card["fails"][function];
    }
    fill(card);
    return NVML_SUCCESS;
}

nvmlReturn_t give(nvmlDevice_t device, char const* function, char const* key, unsigned* value, double scale = 1)
{
    return answer(device, function,
                  [&](json const& card) { *value = static_cast<unsigned>(card[key].get<double>() * scale); });
}

nvmlReturn_t give_text(nvmlDevice_t device, char const* key, char* text, unsigned size)
{
    return answer(device, key,
                  [&](json const& card) { std::snprintf(text, size, "%s", card[key].get<std::string>().c_str()); });
}

/// Pairs of a pid and MiB: those that the test lists, and those of living jobs, which leave a file for each card.
std::vector<std::pair<unsigned, unsigned long long>> processes_of(json const& card)
{
    auto processes = card["processes"].get<std::vector<std::pair<unsigned, unsigned long long>>>();
    for (fs::directory_entry const& entry : fs::directory_iterator(folder() / "held")) {
        unsigned long long held = 0;
        if (entry.path().stem() == card["uuid"].get<std::string>() && std::ifstream(entry.path()) >> held) {
            int const pid = std::stoi(entry.path().extension().string().substr(1));
            std::error_code has_ended;
            if (!fs::read_symlink(fs::path("/proc") / std::to_string(pid) / "exe", has_ended).empty()) {
                processes.emplace_back(card.value("listed_pid", pid), held);
            }
        }
    }
    return processes;
}

unsigned long long used_bytes(json const& card)
{
    unsigned long long used = 0;
    for (auto const& [pid, held] : processes_of(card)) {
        used += held * mib;
    }
    return used;
}

double limit_of(json const& card)
{
    double watts = card["limit_w"];
    for (std::ifstream settings(folder() / ("limits-" + card["uuid"].get<std::string>())); settings >> watts;) {
    }
    return watts;
}

[[maybe_unused]] nvmlReturn_t list_processes(nvmlDevice_t device, unsigned* count, void* records)
{
    auto const processes = processes_of(card_at(device));
    if (std::exchange(*count, processes.size()) < processes.size()) {
        return NVML_ERROR_INSUFFICIENT_SIZE;
    }
    return answer(device, "processes", [&](json const& card) {
        std::size_t const length = card["record_bytes"];
        std::memset(records, 0, length * processes.size());
        for (std::size_t index = 0; index < processes.size(); ++index) {
            auto const [pid, held] = processes[index];
            nvmlProcessInfo_t const record{pid, card["tells_memory"] ? held * mib : ~0ULL, ~0U, ~0U};
            std::memcpy(static_cast<char*>(records) + index * length, &record, std::min(length, sizeof(record)));
        }
    });
}

} // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

nvmlReturn_t nvmlInit_v2()
{
    return cards().empty() ? NVML_ERROR_DRIVER_NOT_LOADED : answer(handle_of(0, 0), "init", [](json const&) {});
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count)
{
    *count = cards().size();
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device)
{
    return answer(handle_of(index, 0), "handle", [&](json const&) { *device = handle_of(index, 0); });
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* text, unsigned size)
{
    return give_text(device, "uuid", text, size);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* text, unsigned size)
{
    return give_text(device, "name", text, size);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci)
{
    *pci = {};
    return give(device, "pci", "bus", &pci->bus);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* mode, unsigned* pending)
{
    return answer(device, "mig", [&](json const& card) { *mode = *pending = card["instances"].empty() ? 0 : 1; });
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t /*device*/, unsigned* count)
{
    *count = 7;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index, nvmlDevice_t* instance)
{
    *instance = handle_of(reinterpret_cast<std::uintptr_t>(device) / 100 - 1, index + 1);
    return index < card_at(device)["instances"].size() ? NVML_SUCCESS : NVML_ERROR_NOT_FOUND;
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned* id)
{
    *id = reinterpret_cast<std::uintptr_t>(device) % 100;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t /*device*/, unsigned* id)
{
    *id = 0;
    return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory)
{
    return answer(device, "memory", [&](json const& card) {
        memory->total = card["total_mib"].get<unsigned long long>() * mib;
        memory->used = card["reserved_mib"].get<unsigned long long>() * mib + used_bytes(card);
        memory->free = memory->total - memory->used;
    });
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* rates)
{
    rates->memory = 5;
    return give(device, "utilization", "utilization", &rates->gpu);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* milliwatts)
{
    return answer(device, "power", [&](json const& card) {
        double const enforced = std::max(limit_of(card), card["least_obeyed_w"].get<double>());
        *milliwatts = static_cast<unsigned>(1e3 * std::min(card["power_w"].get<double>(), enforced));
    });
}

// It steps every 100 ms, as the real one does.
nvmlReturn_t nvmlDeviceGetTotalEnergyConsumption(nvmlDevice_t device, unsigned long long* millijoules)
{
    return answer(device, "energy", [&](json const& card) {
        double const now = std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
        double const tenths = std::floor(10 * (now - card["driver_loaded"].get<double>()));
        *millijoules = static_cast<unsigned long long>(100 * tenths * card["power_w"].get<double>());
    });
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t /*sensor*/, unsigned* celsius)
{
    return give(device, "temperature", "temperature_c", celsius);
}

nvmlReturn_t nvmlDeviceGetClockInfo(nvmlDevice_t device, nvmlClockType_t type, unsigned* megahertz)
{
    return answer(device, "clocks", [&](json const&) { *megahertz = type == NVML_CLOCK_SM ? 1980 : 1000 * type; });
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device, unsigned long long* reasons)
{
    return answer(device, "reasons", [&](json const& card) { *reasons = card["reasons"]; });
}

nvmlReturn_t nvmlDeviceGetPcieThroughput(nvmlDevice_t device, nvmlPcieUtilCounter_t counter, unsigned* kib_s)
{
    return answer(device, "pcie", [&](json const&) { *kib_s = counter == NVML_PCIE_UTIL_TX_BYTES ? 1024 : 8192; });
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimit(nvmlDevice_t device, unsigned* milliwatts)
{
    return answer(device, "limit", [&](json const& card) {
        *milliwatts = static_cast<unsigned>(1e3 * std::max(limit_of(card), card["least_kept_w"].get<double>()));
    });
}

nvmlReturn_t nvmlDeviceGetEnforcedPowerLimit(nvmlDevice_t device, unsigned* milliwatts)
{
    return nvmlDeviceGetPowerManagementLimit(device, milliwatts);
}

nvmlReturn_t nvmlDeviceGetPowerManagementLimitConstraints(nvmlDevice_t device, unsigned* least, unsigned* most)
{
    *least = 100'000;
    return give(device, "limit", "most_limit_w", most, 1e3);
}

nvmlReturn_t nvmlDeviceSetPowerManagementLimit(nvmlDevice_t device, unsigned milliwatts)
{
    return answer(device, "set_limit", [&](json const& card) {
        std::ofstream(folder() / ("limits-" + card["uuid"].get<std::string>()), std::ios::app)
            << milliwatts / 1e3 << '\n';
    });
}

#ifndef OLD_DRIVER // which lacks these

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory)
{
    if (memory->version != nvmlMemory_v2) {
        return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
    }
    return answer(device, "memory", [&](json const& card) {
        memory->total = card["total_mib"].get<unsigned long long>() * mib;
        memory->reserved = card["reserved_mib"].get<unsigned long long>() * mib;
        memory->used = used_bytes(card);
        memory->free = memory->total - memory->reserved - memory->used;
    });
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count, nvmlProcessInfo_t* records)
{
    return list_processes(device, count, records);
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t* temperature)
{
    return answer(device, "temperature", [&](json const& card) {
        temperature->temperature = temperature->version == nvmlTemperature_v1 ? card["temperature_c"].get<int>() : -1;
    });
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device, unsigned long long* reasons)
{
    return nvmlDeviceGetCurrentClocksThrottleReasons(device, reasons);
}

nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t /*device*/, int /*count*/, nvmlFieldValue_t* fields)
{
    fields->nvmlReturn = fields->fieldId == NVML_FI_DEV_POWER_AVERAGE ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
    return NVML_SUCCESS;
}

#endif

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
