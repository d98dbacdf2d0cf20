#include "workflows/farm/ledger.hpp"

#include "core/check.hpp"
#include "files/provenance.hpp"
#include "io/data_file.hpp"
#include "io/file.hpp"
#include "io/settings.hpp"
#include "node/telemetry/kernel_files.hpp"

#include <regex>

namespace wirespeed {

namespace fs = std::filesystem;

Ledger::Ledger(fs::path results) : results_(std::move(results))
{
    for (std::string const& name : node::names_in(results_ / "farm")) {
        fs::path const path = results_ / "farm" / name / "submission.json";
        auto const number = static_cast<int>(std::min(node::leading_number(name).value_or(0), 1e9));
        next_number_ = std::max(next_number_, number + 1);
        if (!fs::exists(path)) {
            continue;
        }
        in_context(path.string(), [&] {
            Setting const root = Setting::from_json(read_text(path));
            root["version"].integer(1, 1);
            LedgerEntry entry{number, root["system"].text(), root["id"].text(), root["identity"].text()};
            if (!node::batch_systems().contains(entry.system)) {
                root["system"].reject("condor or slurm");
            }
            for (Setting const& job : root["inputs"].items()) {
                std::ranges::transform(job.items(), std::back_inserter(entry.inputs.emplace_back()), &Setting::text);
            }
            entries_.insert(entries_.end(), entry.id.empty() ? 0 : 1, entry);
        });
    }
    std::ranges::sort(entries_, {}, &LedgerEntry::number);
}

void Ledger::write(LedgerEntry const& entry) const
{
    report::Json json = {{"version", 1}, {"system", entry.system}, {"id", entry.id}, {"identity", entry.identity}};
    for (std::vector<fs::path> const& job : entry.inputs) {
        json["inputs"].push_back(std::vector<std::string>(job.begin(), job.end()));
    }
    write_file(results_ / entry.folder() / "submission.json", report::to_text(json, 1) + "\n");
}

void Ledger::check_compatible(std::string const& identity, std::vector<OutputPlan> const& plans) const
{
    std::map<fs::path, std::pair<fs::path, LedgerEntry const*>> earlier; // by the input's name; the latest
    for (LedgerEntry const& entry : entries_) {
        for (std::vector<fs::path> const& job : entry.inputs) {
            std::ranges::for_each(job, [&](fs::path const& input) { earlier[input.filename()] = {input, &entry}; });
        }
    }
    for (OutputPlan const& plan : plans) {
        auto const found = earlier.find(plan.inputs.front().filename());
        if (found == earlier.end() || !is_done(plan)) {
            continue;
        }
        auto const& [input, entry] = found->second;
        if (entry->identity != identity) {
            refuse("{} was made with other settings, or another model or version: use another folder",
                   plan.path.string());
        }
        if (std::error_code ignored; !fs::equivalent(input, plan.inputs.front(), ignored) && fs::exists(input)) {
            refuse("{} is the result of {}, not of {}: use another folder", plan.path.string(), input.string(),
                   plan.inputs.front().string());
        }
    }
}

std::map<fs::path, node::QueuedJob> Ledger::queued_inputs() const
{
    std::map<fs::path, node::QueuedJob> queued;
    for (LedgerEntry const& entry : entries_) {
        for (node::QueuedJob const& job : node::batch_systems().at(entry.system)->queued(entry.id)) {
            for (fs::path const& input :
                 job.number < std::ssize(entry.inputs) ? entry.inputs[job.number] : std::vector<fs::path>()) {
                queued.insert_or_assign(input.filename(), job);
            }
        }
    }
    return queued;
}

fs::path Ledger::messages_about(fs::path const& input) const
{
    fs::path found;
    for (LedgerEntry const& entry : entries_) {
        for (std::size_t job = 0; job < entry.inputs.size(); ++job) {
            if (std::ranges::find(entry.inputs[job], input) != entry.inputs[job].end()) {
                found = results_ / entry.folder() / std::to_string(job) / "errors.txt";
            }
        }
    }
    return found;
}

std::vector<fs::path> Ledger::gather_records() const
{
    std::regex const record(R"(record-(\d+)-(\d+)-\d+\.sqlite)");
    for (std::string const& name : node::names_in(results_)) {
        std::error_code ignored;
        if (std::smatch parts; name.starts_with("record-") && std::regex_match(name, parts, record)) {
            fs::path target = results_ / "farm" / parts[1].str() / parts[2].str() / name;
            while (fs::exists(target)) { // a retry on another node counts from 1 again
                target.replace_extension(".again.sqlite");
            }
            fs::rename(results_ / name, target, ignored);
        }
    }
    std::vector<fs::path> records;
    for (LedgerEntry const& entry : entries_) {
        for (std::size_t job = 0; job < entry.inputs.size(); ++job) {
            fs::path const folder = results_ / entry.folder() / std::to_string(job);
            std::vector<std::string> names = node::names_in(folder);
            std::ranges::sort(names);
            for (std::string const& name : names) {
                records.insert(records.end(), name.ends_with(".sqlite") ? 1 : 0, folder / name);
            }
        }
    }
    return records;
}

bool is_done(OutputPlan const& plan)
{
    return fs::exists(plan.path) && fs::exists(provenance_path(plan.path));
}

} // namespace wirespeed
