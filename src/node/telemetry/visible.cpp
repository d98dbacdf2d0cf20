#include "node/telemetry/visible.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

namespace wirespeed::node {
namespace {

bool is_number(std::string const& entry)
{
    return !entry.empty() && entry.size() < 9 && entry.find_first_not_of("0123456789") == std::string::npos;
}

std::vector<std::size_t> matches(std::string const& entry, std::span<GpuNames const> candidates)
{
    std::vector<std::size_t> found;
    for (std::size_t index = 0; index < candidates.size() && !entry.empty(); ++index) {
        std::vector<std::string> const& ids = candidates[index].ids;
        if (is_number(entry) ? candidates[index].number == std::stoi(entry)
                             : std::ranges::find(ids, entry) != ids.end()) {
            return {index};
        }
        if (std::ranges::any_of(ids, [&](std::string const& id) { return id.starts_with(entry); })) {
            found.push_back(index);
        }
    }
    return found;
}

} // namespace

std::vector<GpuNames> names_in_order(std::span<std::shared_ptr<Gpu> const> gpus)
{
    std::vector<GpuNames> names;
    names.reserve(gpus.size());
    for (std::shared_ptr<Gpu> const& gpu : gpus) {
        names.push_back({static_cast<int>(names.size()), {gpu->info().uuid}});
    }
    return names;
}

VisibleGpus choose_visible(std::string_view variable, std::string const& list, std::span<GpuNames const> candidates)
{
    VisibleGpus visible{.problem = list.empty() ? fmt::format("{} is empty", variable) : ""};
    std::istringstream entries(list);
    for (std::string entry; std::getline(entries, entry, ',');) {
        std::erase(entry, ' ');
        std::vector<std::size_t> const found = matches(entry, candidates);
        if (found.size() != 1) {
            visible.problem = fmt::format("\"{}\" in {} names {} of this node's cards", entry, variable,
                                          found.empty() ? "none" : "several");
            break;
        }
        visible.uses_numbers = visible.uses_numbers || is_number(entry);
        if (std::ranges::find(visible.chosen, found.front()) == visible.chosen.end()) {
            visible.chosen.push_back(found.front());
        }
    }
    return visible;
}

} // namespace wirespeed::node
