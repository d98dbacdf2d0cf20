#include "report/inputs/activity.hpp"
#include "report/inputs/readers.hpp"

#include <fmt/format.h>

#include <functional>
#include <unordered_map>

namespace wirespeed::report {
namespace {

using node::Statement;

constexpr std::string_view ranges_table = "NVTX_EVENTS";
constexpr std::string_view calls_table = "CUPTI_ACTIVITY_KIND_RUNTIME";
constexpr std::string_view kernels_table = "CUPTI_ACTIVITY_KIND_KERNEL";
constexpr std::string_view graphs_table = "CUPTI_ACTIVITY_KIND_GRAPH_TRACE";
constexpr std::string_view copies_table = "CUPTI_ACTIVITY_KIND_MEMCPY";
constexpr std::string_view fills_table = "CUPTI_ACTIVITY_KIND_MEMSET";
constexpr std::string_view memory_table = "CUDA_GPU_MEMORY_USAGE_EVENTS";
constexpr std::array timed_tables = {ranges_table, calls_table, kernels_table, graphs_table, copies_table, fills_table};

/// A global id has the thread in its low 24 bits.
std::int64_t process_of(std::int64_t global_id)
{
    return global_id >> 24U;
}

/// PyTorch numbers each call in the name of its range: "aten::view, op_id = 314290".
std::string without_call_number(std::string const& name)
{
    return name.substr(0, std::min(name.find(", seq = "), name.find(", op_id = ")));
}

/// A table exists only if it has rows, and its columns vary with the version.
class NsightReader {
  public:
    explicit NsightReader(node::Database const& database) : database_(database) {}

    node::Run read()
    {
        run_.source = "Nsight Systems export";
        read_extent();
        read_cards();
        each_row("StringIds", {"id", "value"}, "",
                 [&](Statement const& row) { strings_[row.integer(0)] = row.text(1); });
        read_ranges();
        read_calls();
        read_work();
        read_memory();
        read_surroundings();
        for (auto& [index, activity] : gpus_) {
            std::move(activity).add_to(run_);
        }
        return std::move(run_);
    }

  private:
    /// Whether the card is known; and its "id", or else CUDA's number for it.
    using GpuKey = std::pair<bool, std::int64_t>;

    struct Range {
        Span span;
        std::string const* name;
    };

    struct Work {
        std::map<GpuKey, std::vector<Span>> spans; ///< by GPU
        double bytes = 0;
    };

    /// A column that the table lacks is read as null.
    void each_row(std::string_view table, std::vector<std::string_view> const& columns, std::string_view rest,
                  std::function<void(Statement const&)> const& use) const
    {
        std::string list;
        for (std::string_view const column : columns) {
            list +=
                (list.empty() ? "" : ", ") + (database_.has(table, column) ? fmt::format("\"{}\"", column) : "NULL");
        }
        if (database_.has(table)) {
            for (Statement row = database_.prepare(fmt::format("SELECT {} FROM {} {}", list, table, rest));
                 row.next();) {
                use(row);
            }
        }
    }

    /// Of a row that begins with "start" and "end", in ns. One that has no end lasts to that of the capture.
    Span span_of(Statement const& row) const
    {
        double const start = std::max(row.number(0).value_or(0) * 1e-9 - origin_s_, 0.0);
        return {start, std::max(start, row.number(1) ? *row.number(1) * 1e-9 - origin_s_ : run_.elapsed_s)};
    }

    /// From the first event to the last. Times count from the start of the session, which may be long before.
    void read_extent()
    {
        Span all{std::numeric_limits<double>::infinity(), 0};
        for (std::string_view const table : timed_tables) {
            each_row(table, {"start", "end"}, "", [&](Statement const& row) {
                all = {std::min(all.start, span_of(row).start), std::max(all.end, span_of(row).end)};
            });
        }
        origin_s_ = std::min(all.start, all.end);
        run_.elapsed_s = all.end - origin_s_;
    }

    void read_cards()
    {
        each_row("TARGET_INFO_GPU", {"id", "name", "uuid", "cuDevice"}, "", [&](Statement const& row) {
            std::string const uuid = row.text(2);
            bool const is_bare = !uuid.empty() && !uuid.starts_with("GPU-") && !uuid.starts_with("MIG-");
            cards_[row.integer(0)] = {is_bare ? "GPU-" + uuid : uuid, row.text(1), "NVIDIA"};
            if (row.number(3)) {
                card_by_ordinal_[row.integer(3)] = row.integer(0);
            }
        });
        each_row("TARGET_INFO_CUDA_DEVICE", {"gpuId", "cudaId", "pid"}, "", [&](Statement const& row) {
            if (row.number(0)) {
                card_by_process_[{row.integer(2), row.integer(1)}] = row.integer(0);
            }
        });
    }

    /// A "deviceId" is the number that CUDA gives a card in one process. It is not the card's "id".
    GpuKey gpu_of(std::int64_t global_id, std::int64_t ordinal)
    {
        std::optional<std::int64_t> card;
        if (auto const own = card_by_process_.find({process_of(global_id) & 0xFFFFFF, ordinal});
            own != card_by_process_.end()) {
            card = own->second;
        } else if (card_by_ordinal_.contains(ordinal)) {
            card = card_by_ordinal_.at(ordinal);
        } else if (cards_.size() == 1) {
            card = cards_.begin()->first;
        }
        GpuKey const key{card.has_value(), card.value_or(ordinal)};
        if (!gpus_.contains(key)) {
            node::GpuInfo& info = gpus_[key].info = card ? cards_[*card] : node::GpuInfo();
            bool const is_taken = std::ranges::any_of(
                gpus_, [&](auto const& other) { return other.first != key && other.second.info.index == ordinal; });
            info.index = static_cast<int>(is_taken ? std::ssize(gpus_) - 1 : ordinal);
        }
        return key;
    }

    void read_ranges()
    {
        each_row(ranges_table, {"start", "end", "text", "textId", "globalTid"},
                 "WHERE eventType IN (59, 60) ORDER BY 1, 2 DESC NULLS FIRST", [&](Statement const& row) {
                     std::string const name =
                         without_call_number(row.number(3) ? strings_[row.integer(3)] : row.text(2));
                     Range const range{span_of(row), &work_.try_emplace(name).first->first};
                     ranges_[row.integer(4)].push_back(range);
                     run_.add_stage(call_of(name, false, range.span));
                 });
    }

    /// A range is host time, and its kernels may run after it has closed. So work belongs to the innermost range
    /// round the call that asked for it, on that call's thread.
    void read_calls()
    {
        struct Sweep {
            std::size_t next = 0;
            std::vector<Range> open;
        };
        std::map<std::int64_t, Sweep> threads;
        each_row(calls_table, {"start", "end", "globalTid", "correlationId"}, "ORDER BY 1", [&](Statement const& row) {
            double const time = span_of(row).start;
            std::vector<Range> const& ranges = ranges_[row.integer(2)];
            auto& [next, open] = threads[row.integer(2)];
            for (; next < ranges.size() && ranges[next].span.start <= time; ++next) {
                open.push_back(ranges[next]);
            }
            while (!open.empty() && open.back().span.end < time) {
                open.pop_back();
            }
            if (!open.empty()) {
                owners_[process_of(row.integer(2))][row.integer(3)] = open.back().name;
            }
        });
    }

    void read_work()
    {
        for (std::string_view const table : {kernels_table, graphs_table, copies_table, fills_table}) {
            each_row(table,
                     {"start", "end", "deviceId", "globalPid", "correlationId", "shortName", "bytes", "copyKind"}, "",
                     [&](Statement const& row) { add_work(table, row); });
        }
        for (auto& [name, work] : work_) {
            for (auto& [gpu, spans] : work.spans) {
                node::StageCalls calls{name, true, std::ranges::min(spans, {}, &Span::start).start,
                                       std::ranges::max(spans, {}, &Span::end).end};
                calls.calls = calls.timed_calls = std::ssize(spans);
                calls.busy_s = covered_s(std::move(spans));
                calls.bytes = std::exchange(work.bytes, 0);
                run_.add_stage(calls);
            }
        }
        run_.bytes_to_gpu = to_gpu_; // whatever the stages are called
        run_.bytes_from_gpu = from_gpu_;
    }

    void add_work(std::string_view table, Statement const& row)
    {
        Span const span = span_of(row);
        GpuKey const gpu = gpu_of(row.integer(3), row.integer(2));
        std::string name =
            table == graphs_table ? "CUDA graph" : strings_[row.integer(5)]; // for work outside any range
        double bytes = 0;
        if (table == copies_table) {
            bytes = row.number(6).value_or(0);
            std::int64_t const kind = row.integer(7); // 11 and 12 are those of managed memory
            name = "copy within";
            if (kind == 1 || kind == 11) {
                name = "copy in";
                to_gpu_ += bytes;
            } else if (kind == 2 || kind == 12) {
                name = "copy out";
                from_gpu_ += bytes;
            }
        } else if (table == fills_table) {
            name = "fill memory";
        } else {
            gpus_[gpu].kernels.push_back(span);
        }
        auto const& owners = owners_[process_of(row.integer(3))];
        auto const owner = owners.find(row.integer(4));
        Work& work = work_[owner != owners.end() ? *owner->second : name];
        work.spans[gpu].push_back(span);
        work.bytes += bytes;
    }

    void read_memory()
    {
        each_row(memory_table, {"start", "deviceId", "bytes", "memoryOperationType", "memKind", "globalPid"},
                 "ORDER BY 1", [&](Statement const& row) {
                     if (row.number(4).value_or(2) >= 2) { // not the host's, pageable or pinned
                         auto& changes = gpus_[gpu_of(row.integer(5), row.integer(1))].memory_mib;
                         double const change =
                             row.number(2).value_or(0) / node::bytes_per_mib * (row.integer(3) == 0 ? 1 : -1);
                         changes.push_back({row.number(0).value_or(0) * 1e-9 - origin_s_,
                                            (changes.empty() ? 0 : changes.back().value) + change});
                     }
                 });
        if (database_.has(memory_table)) {
            run_.add_note("Memory is what the program allocated, without CUDA's context");
        }
    }

    void read_surroundings()
    {
        each_row("TARGET_INFO_SESSION_START_TIME", {"utcEpochNs"}, "",
                 [&](Statement const& row) { run_.start.unix_time_s = row.number(0).value_or(0) * 1e-9 + origin_s_; });
        each_row("DIAGNOSTIC_EVENT", {"text"}, "WHERE severity IN (2, 3) GROUP BY 1 LIMIT 10", // warnings and errors
                 [&](Statement const& row) { run_.add_note("Nsight Systems: " + row.text(0)); });
    }

    node::Database const& database_;
    node::Run run_;
    std::unordered_map<std::int64_t, std::string> strings_;
    std::map<std::int64_t, std::vector<Range>> ranges_; ///< by thread, the outer first
    std::map<std::int64_t, std::unordered_map<std::int64_t, std::string const*>>
        owners_;                       ///< by process and correlation
    std::map<std::string, Work> work_; ///< by stage
    std::map<GpuKey, Activity> gpus_;
    std::map<std::int64_t, node::GpuInfo> cards_; ///< by "id"
    std::map<std::int64_t, std::int64_t> card_by_ordinal_;
    std::map<std::pair<std::int64_t, std::int64_t>, std::int64_t> card_by_process_; ///< by pid and ordinal
    double origin_s_ = 0;
    double to_gpu_ = 0;
    double from_gpu_ = 0;
};

} // namespace

std::optional<node::Run> read_nsight_export(node::Database const& database)
{
    if (std::ranges::none_of(timed_tables, [&](std::string_view table) { return database.has(table); })) {
        return std::nullopt;
    }
    return NsightReader(database).read();
}

} // namespace wirespeed::report
