#include "core/check.hpp"
#include "node/record/record_file.hpp"

namespace wirespeed::node {
namespace {

int whole(Statement const& row, int column)
{
    return static_cast<int>(row.integer(column));
}

Sampling sampling_of(Database const& database)
{
    std::vector<double> steps_s;
    double before_s = 0;
    for (Statement row = database.prepare("SELECT time_s FROM gpu_samples WHERE gpu = 0 AND time_s > 0 ORDER BY rowid");
         row.next();) {
        steps_s.push_back(row.number(0).value_or(0) - before_s);
        before_s += steps_s.back();
    }
    if (steps_s.size() > 1) { // the first sample comes early
        steps_s.erase(steps_s.begin());
    }
    return Sampling::of(std::move(steps_s));
}

void read_gpus(Database const& database, Run& run)
{
    for (Statement row = database.prepare("SELECT uuid, name, vendor, vendor_index, board, pci_address, numa_node, "
                                          "memory_total_mib, power_method FROM gpus ORDER BY gpu");
         row.next();) {
        run.add_gpu({row.text(0), row.text(1), row.text(2), whole(row, 3), row.text(4), row.text(5),
                     row.number(6) ? std::optional(whole(row, 6)) : std::nullopt, row.number(7), row.text(8)});
    }
    auto const gpu_of = [&](Statement const& row) {
        if (whole(row, 0) < 0 || whole(row, 0) >= std::ssize(run.gpus)) {
            refuse("it has a sample of GPU {}, which it does not list", whole(row, 0));
        }
        return whole(row, 0);
    };

    std::string columns;
    for (auto const& [quantity, name] : quantities) {
        columns.append(", ").append(name);
    }
    Readings readings;
    for (Statement row = database.prepare("SELECT gpu, time_s" + columns + " FROM gpu_samples ORDER BY rowid");
         row.next();) {
        for (int column = 2; Reading & reading : readings) {
            reading.value = row.number(column++);
        }
        run.add_gpu_sample(gpu_of(row), row.number(1).value_or(0), readings);
    }
    for (Statement row =
             database.prepare("SELECT gpu, quantity, reason FROM missing WHERE gpu NOT NULL ORDER BY rowid");
         row.next();) {
        if (auto const* const named = std::ranges::find(quantities, row.text(1), &NamedQuantity::name);
            named != quantities.end()) {
            run.gpus[gpu_of(row)].explain_missing(named->quantity, row.text(2));
        }
    }
}

void read_host(Database const& database, Run& run)
{
    for (Statement row = database.prepare("SELECT time_s, processes, cpu_s, memory_mib, read_mib, written_mib "
                                          "FROM host_samples ORDER BY rowid");
         row.next();) {
        run.add_host_sample(row.number(0).value_or(0), {whole(row, 1), row.number(2).value_or(0),
                                                        row.number(3).value_or(0), row.number(4), row.number(5)});
    }
    for (Statement row =
             database.prepare("SELECT name, on_gpu, min(start_s), max(end_s), total(calls), total(timed_calls), "
                              "total(busy_s), max(longest_s), total(bytes) FROM stages GROUP BY name, on_gpu");
         row.next();) {
        auto const number = [&](int column) { return row.number(column).value_or(0); };
        run.add_stage({row.text(0), number(1) != 0, number(2), number(3), row.integer(4), row.integer(5), number(6),
                       number(7), number(8)});
    }
}

} // namespace

bool is_record(Database const& database)
{
    return database.pragma("application_id") == record_application_id;
}

Run read_record(Database const& database)
{
    if (std::int64_t const found = database.pragma("user_version"); found > record_version) {
        refuse("it is a record of version {}, but this wirespeed reads up to version {}", found, record_version);
    }
    Run run;
    for (Statement row = database.prepare("SELECT note FROM notes ORDER BY rowid"); row.next();) {
        run.add_note(row.text(0));
    }
    Statement row = database.prepare(
        "SELECT name, command, host, started_unix_s, elapsed_s, exit_status, exit_signal, monitor_cpu_s FROM run");
    if (!row.next()) {
        refuse("its table \"run\" is empty");
    }
    run.begin({row.text(0), row.text(1), row.text(2), row.number(3), sampling_of(database)});
    read_gpus(database, run);
    read_host(database, run);
    if (std::optional<double> const elapsed_s = row.number(4)) {
        run.end({*elapsed_s, row.number(5) ? std::optional(ExitStatus{whole(row, 5), whole(row, 6)}) : std::nullopt,
                 row.number(7)});
    } else {
        run.add_note("The record has no end: the job is still running, or its monitor was killed");
    }
    return run;
}

Run read_record(std::filesystem::path const& path)
{
    try {
        Database const database(path, Database::Mode::read);
        if (!is_record(database)) {
            refuse("it is not a record of wirespeed monitor");
        }
        return read_record(database);
    } catch (Error const& error) {
        refuse("{}: {}", path.string(), error.what());
    }
}

} // namespace wirespeed::node
