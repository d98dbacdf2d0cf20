#include "report/sweeps/stored_sweep.hpp"

#include "core/check.hpp"
#include "io/data_file.hpp"
#include "node/sqlite.hpp"
#include "report/sweeps/pack_report.hpp"
#include "report/sweeps/power_report.hpp"

namespace wirespeed::report {
namespace {

auto checked(auto const& work)
{
    try {
        return work();
    } catch (Json::exception const& error) {
        refuse("its figures are damaged: {:.200}", error.what());
    }
}

} // namespace

std::optional<Json> read_stored_sweep(std::filesystem::path const& path)
{
    constexpr std::uintmax_t most_bytes = 4U << 20U; // so that a long log is not read twice
    if (std::error_code error;
        std::filesystem::file_size(path, error) > most_bytes || node::Database::is_sqlite(path)) {
        return std::nullopt;
    }
    return in_context(path.string(), [&]() -> std::optional<Json> {
        Json figures = Json::parse(read_text(path), nullptr, false);
        if (!figures.contains("format") || (figures["format"] != pack_format && figures["format"] != power_format)) {
            return std::nullopt;
        }
        if (figures["version"] != 1) {
            refuse("it is from a later wirespeed, or has no version");
        }
        return figures;
    });
}

std::string sweep_advice(Json const& figures)
{
    return checked([&] { return figures.at("format") == pack_format ? pack_advice(figures) : power_advice(figures); });
}

void add_sweep(Page& page, Json const& figures)
{
    checked([&] { figures.at("format") == pack_format ? add_pack(page, figures) : add_power(page, figures); });
}

std::string sweep_file_text(std::filesystem::path const& path, Json const& figures)
{
    if (path.extension() != ".html") {
        return to_text(figures, 2) + "\n";
    }
    Page page(figures.at("format") == pack_format ? "Jobs for each GPU" : "Power limit");
    add_sweep(page, figures);
    return page.html();
}

} // namespace wirespeed::report
