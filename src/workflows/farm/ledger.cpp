#include "workflows/farm/ledger.hpp"

#include "core/check.hpp"
#include "io/data_file.hpp"
#include "io/file.hpp"
#include "node/telemetry/kernel_files.hpp"

#include <regex>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;

constexpr int ledger_version = 2;

node::Requests read_requests(Setting const& root)
{
    auto const amount = [&](char const* key) { return root[key].integer(0, std::numeric_limits<int>::max()); };
    return {amount("cpus"),           amount("memory_mib"),
            amount("disk_mib"),       amount("gpus"),
            amount("gpu_memory_mib"), root.has("minutes") ? std::optional(amount("minutes")) : std::nullopt};
}

LedgerEntry read_entry(Setting const& root, int number)
{
    root["version"].integer(1, ledger_version);
    LedgerEntry entry{
        .number = number,
        .system = root["system"].text(),
        .ticket = {text_of(root, "name"), root["id"].text(), text_of(root, "cluster"), text_of(root, "user")},
        .recipe = read_recipe(root),
        .is_dry_run = root.has("dry_run") ? root["dry_run"].flag() : root["id"].text().empty(),
        .ships = root.has("ships") && root["ships"].flag(),
        .others = texts_of(root, "others")};
    if (!node::batch_systems().contains(entry.system)) {
        root["system"].reject("condor or slurm");
    }
    if (root.has("requests")) {
        entry.requests = read_requests(root["requests"]);
    }
    for (Setting const& job : root["inputs"].items()) {
        std::ranges::transform(job.items(), std::back_inserter(entry.inputs.emplace_back()), &Setting::text);
    }
    return entry;
}

} // namespace

report::Json to_json(node::Requests const& requests)
{
    return {{"cpus", requests.cpus},
            {"memory_mib", requests.memory_mib},
            {"disk_mib", requests.disk_mib},
            {"gpus", requests.gpus},
            {"gpu_memory_mib", requests.gpu_memory_mib},
            {"minutes", report::or_null(requests.minutes)}};
}

Ledger::Ledger(fs::path folder) : results(std::move(folder))
{
    for (std::string const& name : node::names_in(results / "farm")) {
        fs::path const path = results / "farm" / name / "submission.json";
        auto const number = static_cast<int>(std::min(node::leading_number(name).value_or(0), 1e9));
        next_number = std::max(next_number, number + 1);
        if (fs::exists(path)) {
            entries.push_back(
                in_context(path.string(), [&] { return read_entry(Setting::from_json(read_text(path)), number); }));
        }
    }
    std::ranges::sort(entries, {}, &LedgerEntry::number);
}

void Ledger::write(LedgerEntry const& entry) const
{
    report::Json json = {{"version", ledger_version},
                         {"system", entry.system},
                         {"name", entry.ticket.name},
                         {"id", entry.ticket.id},
                         {"cluster", entry.ticket.cluster},
                         {"user", entry.ticket.user},
                         {"dry_run", entry.is_dry_run},
                         {"ships", entry.ships},
                         {"requests", entry.requests ? to_json(*entry.requests) : report::Json()}};
    json.update(to_json(entry.recipe));
    json["inputs"] = entry.inputs;
    json["others"] = entry.others;
    fs::create_directories(results / entry.folder());
    write_file(results / entry.folder() / "submission.json", report::to_text(json, 1) + "\n");
}

void Ledger::gather_records() const
{
    std::regex const record(R"(record-(\d+)-(\d+)-\d+\.sqlite)");
    for (std::string const& name : node::names_in(results)) {
        std::error_code ignored;
        if (std::smatch parts; name.starts_with("record-") && std::regex_match(name, parts, record)) {
            fs::path target = results / "farm" / parts[1].str() / parts[2].str() / name;
            while (fs::exists(target)) { // a retry on another node counts from 1 again
                target.replace_extension(".again.sqlite");
            }
            fs::rename(results / name, target, ignored);
        }
    }
}

std::vector<fs::path> Ledger::records_of(LedgerEntry const& entry) const
{
    std::vector<fs::path> records;
    for (std::size_t job = 0; job < entry.inputs.size(); ++job) {
        fs::path const folder = results / entry.folder_of(job);
        std::vector<std::string> names = node::names_in(folder);
        std::ranges::sort(names);
        for (std::string const& name : names) {
            records.insert(records.end(), name.ends_with(".sqlite") ? 1 : 0, folder / name);
        }
    }
    return records;
}

} // namespace wirespeed
