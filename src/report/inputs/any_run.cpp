#include "report/inputs/any_run.hpp"

#include "core/check.hpp"
#include "io/data_file.hpp"
#include "node/record/record_file.hpp"
#include "report/inputs/readers.hpp"

namespace wirespeed::report {
namespace {

node::Run read_database(std::filesystem::path const& path)
{
    try {
        node::Database const database(path, node::Database::Mode::read);
        std::optional<node::Run> run =
            node::is_record(database) ? node::read_record(database) : read_nsight_export(database);
        if (!run) {
            refuse(
                "it is a SQLite file, but neither a record nor an export of Nsight Systems with CUDA or NVTX events");
        }
        return std::move(*run);
    } catch (node::SqlError const& error) {
        refuse("it cannot be read: {}", error.what());
    }
}

node::Run read_text_file(std::filesystem::path const& path)
{
    std::string const text = read_text(path);
    if (path.extension() == ".nsys-rep") {
        refuse("export it first, with: nsys export --type sqlite");
    }
    for (auto const reader : {read_trace, read_smi_log}) {
        if (std::optional<node::Run> run = reader(text)) {
            return std::move(*run);
        }
    }
    if (text.empty()) {
        refuse("it is empty");
    }
    refuse("it is not a record, a profile, an export of Nsight Systems or a log of nvidia-smi with a column of memory, "
           "power, utilisation, temperature or clocks (a log needs its header, so leave out \"noheader\")");
}

} // namespace

node::Run read_run(std::filesystem::path const& path)
{
    node::Run run = in_context(
        path.string(), [&] { return node::Database::is_sqlite(path) ? read_database(path) : read_text_file(path); });
    if (run.start.name.empty()) {
        run.start.name = path.filename();
    }
    return run;
}

} // namespace wirespeed::report
