#include "core/check.hpp"
#include "core/installation.hpp"
#include "node/record/record_file.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

namespace wirespeed::node {
namespace {

namespace fs = std::filesystem;

constexpr char const* schema = R"(
    PRAGMA application_id = {};
    PRAGMA user_version = {};
    CREATE TABLE run (name TEXT, command TEXT, host TEXT, wirespeed_version TEXT, started_unix_s REAL,
                      elapsed_s REAL, exit_status INTEGER, exit_signal INTEGER, monitor_cpu_s REAL);
    CREATE TABLE notes (note TEXT);
    CREATE TABLE gpus (gpu INTEGER PRIMARY KEY, uuid TEXT, name TEXT, vendor TEXT, vendor_index INTEGER, board TEXT,
                       pci_address TEXT, numa_node INTEGER, memory_total_mib REAL, power_method TEXT);
    CREATE TABLE gpu_samples (gpu INTEGER REFERENCES gpus, time_s REAL{});
    CREATE TABLE missing (gpu INTEGER REFERENCES gpus, quantity TEXT, from_s REAL, until_s REAL, reason TEXT);
    CREATE TABLE host_samples (time_s REAL, processes INTEGER, cpu_s REAL, memory_mib REAL, read_mib REAL,
                               written_mib REAL);
    CREATE TABLE stages (name TEXT, on_gpu INTEGER, start_s REAL, end_s REAL, calls INTEGER, timed_calls INTEGER,
                         busy_s REAL, longest_s REAL, bytes INTEGER);
    CREATE VIEW frames AS SELECT end_s AS time_s, calls AS frames FROM stages WHERE name = 'frame' AND NOT on_gpu;
)";

/// Empties the file, and keeps other monitors off it for as long as the result lives.
Descriptor claim(fs::path const& path)
{
    std::error_code error;
    if (fs::exists(path, error) && fs::file_size(path, error) != 0 &&
        (!Database::is_sqlite(path) || kernel_text(path).find("WSPD") != 68)) { // where the header has the id
        refuse("{}: it exists and is not a record, so it is not replaced", path.string());
    }
    Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (file.get() < 0 && errno == ENOENT) {
        refuse("{}: cannot be written: its folder does not exist", path.string());
    }
    if (file.get() < 0) {
        fail("{}: cannot be written: {}", path.string(), std::generic_category().message(errno));
    }
    // A byte that SQLite never locks; flock() would collide with its locks on NFS.
    struct flock first_byte {
        .l_type = F_WRLCK, .l_len = 1
    };
    if (fcntl(file.get(), F_OFD_SETLK, &first_byte) != 0 && (errno == EAGAIN || errno == EACCES)) {
        fail("{}: another monitor is writing it", path.string());
    }
    fs::resize_file(path, 0);
    fs::remove(path.string() + "-journal", error);
    return file;
}

// A rollback journal, not a write-ahead log: the record is then one file at rest, and works on shared file systems.
// Only the last commit waits for the disk, since a killed process loses nothing that the kernel has.
Database create_tables(fs::path const& path)
{
    std::string columns;
    for (auto const& [quantity, name] : quantities) {
        bool const is_whole = quantity == Quantity::throttle_reasons || quantity == Quantity::other_processes;
        columns += fmt::format(", {} {}", name, is_whole ? "INTEGER" : "REAL");
    }
    Database database(path, Database::Mode::write);
    database.execute("PRAGMA synchronous = OFF; BEGIN;" +
                     fmt::format(schema, record_application_id, record_version, columns));
    return database;
}

class RecordWriter final : public Recorder {
  public:
    explicit RecordWriter(fs::path const& path) : claim_(claim(path)), database_(create_tables(path)) {}

    void begin(JobStart const& start) override
    {
        database_
            .prepare("INSERT INTO run (name, command, host, wirespeed_version, started_unix_s) VALUES (?, ?, ?, ?, ?)")
            .run(start.name, start.command, start.host, version(), start.unix_time_s);
    }

    void add_note(std::string const& note) override { database_.prepare("INSERT INTO notes VALUES (?)").run(note); }

    void add_gpu(GpuInfo const& gpu) override
    {
        database_.prepare(insert("gpus", 10))
            .run(reasons_.size(), gpu.uuid, gpu.name, gpu.vendor, gpu.index, gpu.board, gpu.pci_address, gpu.numa_node,
                 gpu.memory_total_mib, gpu.power_method);
        reasons_.emplace_back();
    }

    void add_gpu_sample(int gpu, double time_s, Readings const& readings) override
    {
        gpu_sample_.bind(gpu, time_s);
        for (auto const& [quantity, name] : quantities) {
            Reading const& reading = readings[quantity];
            gpu_sample_.bind(reading.value);
            explain(gpu, name, time_s, reasons_.at(gpu)[quantity], reading.value ? "" : reading.remark);
        }
        gpu_sample_.run();
    }

    void add_host_sample(double time_s, HostUse const& use) override
    {
        host_sample_.run(time_s, use.processes, use.cpu_s, use.memory_mib, use.read_mib, use.written_mib);
        for (char const* const name : {"read_mib", "written_mib"}) {
            explain(std::nullopt, name, time_s, host_reasons_[name],
                    use.read_mib ? "" : "/proc does not show the job's I/O");
        }
    }

    void add_stage(StageCalls const& calls) override
    {
        stage_.run(calls.name, calls.on_device, calls.start_s, calls.end_s, calls.calls, calls.timed_calls,
                   calls.busy_s, calls.longest_s, calls.bytes);
    }

    void checkpoint() override
    {
        if (database_.commit(0)) { // or else with the next, when the reader has gone
            database_.execute("BEGIN");
        }
    }

    void end(JobEnd const& end) override
    {
        std::optional<ExitStatus> const& status = end.status;
        database_.prepare("UPDATE run SET elapsed_s = ?, exit_status = ?, exit_signal = ?, monitor_cpu_s = ?")
            .run(end.elapsed_s, status ? std::optional(status->code) : std::nullopt,
                 status && status->signal != 0 ? std::optional(status->signal) : std::nullopt, end.monitor_cpu_s);
        if (!database_.commit(30'000)) {
            throw SqlError("another program keeps it locked");
        }
        fdatasync(claim_.get());
    }

  private:
    static std::string insert(std::string_view table, std::size_t columns)
    {
        return fmt::format("INSERT INTO {} VALUES ({})", table, fmt::join(std::string(columns, '?'), ", "));
    }

    /// Keeps one open row of `missing` for each quantity that is missing now.
    void explain(std::optional<int> gpu, std::string_view name, double time_s, std::string& before,
                 std::string const& reason)
    {
        if (reason == before) {
            return;
        }
        if (!before.empty()) {
            close_span_.run(time_s, gpu, name);
        }
        if (!reason.empty()) {
            open_span_.run(gpu, name, time_s, std::optional<double>(), reason);
        }
        before = reason;
    }

    Descriptor claim_;
    Database database_;
    Statement gpu_sample_ = database_.prepare(insert("gpu_samples", 2 + quantities.size()));
    Statement host_sample_ = database_.prepare(insert("host_samples", 6));
    Statement stage_ = database_.prepare(insert("stages", 9));
    Statement open_span_ = database_.prepare(insert("missing", 5));
    Statement close_span_ =
        database_.prepare("UPDATE missing SET until_s = ? WHERE rowid = "
                          "(SELECT rowid FROM missing WHERE gpu IS ? AND quantity = ? ORDER BY rowid DESC LIMIT 1)");
    std::vector<PerQuantity<std::string>> reasons_; ///< for each GPU
    std::map<std::string, std::string> host_reasons_;
};

} // namespace

std::unique_ptr<Recorder> create_record(fs::path const& path)
{
    try {
        return std::make_unique<RecordWriter>(path);
    } catch (SqlError const& error) {
        fail("{}: writing failed: {}", path.string(), error.what());
    }
}

} // namespace wirespeed::node
