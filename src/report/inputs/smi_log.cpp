#include "core/check.hpp"
#include "core/text.hpp"
#include "io/cells.hpp"
#include "report/inputs/log_clock.hpp"
#include "report/inputs/readers.hpp"
#include "report/inputs/smi_header.hpp"

#include <cmath>
#include <set>

namespace wirespeed::report {
namespace {

using node::Quantity;
using node::Reading;
using Role = SmiColumn::Role;
using Cells = std::vector<std::string>;

/// "[N/A]", "[Not Supported]", "-" and their like.
bool is_missing(std::string const& cell)
{
    static std::set<std::string> const marks = {"",    "-",    "n/a",  "#n/a",          "na",
                                                "nan", "null", "err!", "not supported", "\u2013"};
    return cell.starts_with('[') || marks.contains(lower_case(cell));
}

double number_in(std::string const& cell, SmiColumn const& column)
{
    bool const is_whole = column.unit == "mib" || column.unit == "mhz" || column.unit.empty();
    std::optional<Measure> const measure = parse_measure(cell, is_whole ? Digits::whole : Digits::decimal);
    if (!measure || measure->value > 1e9 || (measure->value < 0 && column.unit != "c") ||
        !(measure->unit.empty() || lower_case(measure->unit) == column.unit || measure->unit == "°C")) {
        refuse("\"{:.40}\" is not a value of \"{:.60}\"", cell, column.title);
    }
    if (column.unit == "%" && measure->unit.empty() && measure->value > 0 && measure->value < 1) {
        throw SetupError(fmt::format("\"{:.60}\" is {}, but nvidia-smi gives whole percents: has a spreadsheet made a "
                                     "fraction of it? Format the column as percent",
                                     column.title, cell));
    }
    return measure->value;
}

unsigned reasons_in(std::string const& cell, SmiColumn const& column)
{
    if (column.role == Role::reason_mask) {
        return static_cast<unsigned>(std::strtoull(cell.c_str(), nullptr, 0));
    }
    std::string const word = lower_case(cell);
    return word == "active" || (word != "not active" && number_in(cell, column) > 0) ? column.reason : 0;
}

struct Row {
    node::GpuInfo gpu{.vendor = "NVIDIA"};
    std::string stamp;
    std::string pid;
    node::Readings readings;

    void add(SmiColumn const& column, std::string const& cell)
    {
        Reading& reading = readings[column.quantity];
        if (is_missing(cell)) {
            if (column.role == Role::measure) {
                reading.remark = fmt::format("the log has \"{:.40}\" for it", cell);
            }
            return;
        }
        switch (column.role) {
        case Role::ignored:
            break;
        case Role::date:
            stamp.insert(0, cell + " ");
            break;
        case Role::time:
            stamp += cell;
            break;
        case Role::index:
            gpu.index = static_cast<int>(number_in(cell, column));
            break;
        case Role::uuid:
            gpu.uuid = cell;
            break;
        case Role::address:
            gpu.pci_address = cell;
            break;
        case Role::name:
            gpu.name = cell;
            break;
        case Role::pid:
            pid = cell;
            break;
        case Role::memory_total:
            gpu.memory_total_mib = number_in(cell, column);
            break;
        case Role::mig_mode:
            gpu.is_partitioned = lower_case(cell) == "enabled";
            break;
        case Role::measure:
            reading.value = reading.value.value_or(number_in(cell, column));
            break;
        case Role::reason_mask:
        case Role::reason_flag:
            reading.value = static_cast<unsigned>(reading.value.value_or(0)) | reasons_in(cell, column);
            break;
        }
    }
};

class LogReader {
  public:
    /// \param sampling  absent in a first reading, which finds it
    LogReader(std::string_view text, std::optional<node::Sampling> sampling) : clock_(sampling)
    {
        run_.start.sampling = sampling.value_or(node::Sampling{std::numeric_limits<double>::infinity()});
        std::vector<std::string_view> const lines = split_lines(text);
        for (std::size_t index = 0; index < lines.size(); ++index) {
            bool const is_cut = lines[index].data() + lines[index].size() == text.data() + text.size();
            std::string const place = fmt::format("line {}", index + 1);
            Cells cells = header_ ? header_->cells_of(lines[index]) : Cells();
            if (!is_sample(cells)) { // a bad header is not left out, or the lines under it would be misread
                in_context(place, [&] { read_words(lines[index], is_cut); });
                continue;
            }
            try {
                in_context(place, [&] { read_sample(std::move(cells), is_cut); });
            } catch (SetupError const& error) { // if it recurs, the other lines are misread too
                if (std::exchange(has_doubts_, true)) {
                    throw;
                }
                leave_out(error);
            } catch (InputError const& error) {
                leave_out(error);
            }
        }
    }

    node::Sampling sampling() const { return node::Sampling::of(steps_s_); }

    std::optional<node::Run> finish()
    {
        if (!header_) {
            return std::nullopt;
        }
        if (run_.bad_samples > 0 && run_.bad_samples >= good_lines_) {
            refuse("{}", first_fault_);
        }
        if (cards_.empty()) {
            refuse("it has the header of an {}, but no samples", header_->kind());
        }
        for (auto& [key, card] : cards_) {
            flush(card);
        }
        run_.source = header_->kind();
        run_.has_clock = clock_.has_seconds();
        run_.breaks = clock_.gaps();
        add_notes();
        return std::move(run_);
    }

  private:
    void leave_out(InputError const& error)
    {
        if (run_.bad_samples++ == 0) {
            first_fault_ = error.what();
        }
    }

    static bool is_sample(Cells const& cells)
    {
        auto const is_number = [](std::string const& cell) { return parse_measure(cell, Digits::decimal).has_value(); };
        return std::ranges::any_of(cells, is_number) && !cells.front().starts_with('#');
    }

    /// A header, units or a message.
    /// \param is_cut  whether the file may have been cut off in this line
    void read_words(std::string_view line, bool is_cut)
    {
        if (std::optional<SmiHeader> header = SmiHeader::parse(line); header && !is_cut) {
            header_ = std::move(header);
        } else if (line.find("is lost") != std::string_view::npos ||
                   line.starts_with("Unable to determine the device handle")) {
            run_.tells_of_lost_gpu = true;
        }
    }

    void read_sample(Cells cells, bool is_cut)
    {
        std::size_t const columns = header_->columns().size();
        if (is_cut && cells.size() <= columns && !is_as_long_as_before(cells)) {
            run_.add_note("The last line is cut short, and is left out");
            return;
        }
        bool const has_more = std::ranges::any_of(std::span(cells).subspan(std::min(columns, cells.size())),
                                                  [](std::string const& cell) { return !cell.empty(); });
        if (has_more && !header_->has(Role::pid)) { // pmon ends with a command, which may have spaces
            refuse("it has {} cells, but the header has {}", cells.size(), columns);
        }
        cells.resize(columns);
        Row row;
        for (std::size_t index = 0; index < columns; ++index) {
            row.add(header_->columns()[index], cells[index]);
        }
        add(row);
        cells_before_ = std::move(cells);
        ++good_lines_;
    }

    void add_notes()
    {
        if (run_.bad_samples > 0) {
            run_.add_note("The first line that is left out is " + first_fault_);
        }
        if (!run_.has_clock) {
            run_.add_note(header_->has(Role::time) ? "The times stop at the minute"
                                                   : "The log has no times, so its samples are drawn a second apart");
        }
        if (clock_.has_gone_back()) {
            run_.add_note("The log's clock goes back; its rows are taken in the order in which they stand");
        }
        if (!header_->has(Role::index) && !header_->has(Role::uuid) && !header_->has(Role::address)) {
            run_.add_note("The log names no GPU, so all its rows are taken to be of one");
        }
        if (std::ranges::any_of(run_.gpus, [](node::GpuHistory const& gpu) { return gpu.info.is_partitioned; })) {
            run_.add_note("A card is cut into MIG instances, whose sizes the log does not give, so nothing says how "
                          "many jobs fit");
        }
    }
    /// A sample waits here, since pmon gives it as a row for each process.
    struct Card {
        std::size_t place;
        int samples = 0;
        double time_s = 0;
        std::set<std::string> pids; ///< empty if no sample waits
        node::Readings readings;
    };

    /// A last line without its newline may yet be whole. Its last cell is trusted if it has a unit, or is no shorter
    /// than the one above it.
    bool is_as_long_as_before(Cells const& cells) const
    {
        SmiColumn const& last = header_->columns().back();
        std::optional<Measure> const measure = parse_measure(cells.back(), Digits::decimal);
        return cells.size() == header_->columns().size() &&
               (last.role == Role::ignored || cells_before_.empty() ||
                cells.back().size() >= cells_before_.back().size() ||
                (measure && !last.unit.empty() && lower_case(measure->unit) == last.unit));
    }

    /// The rows of one sample's processes are stamped one after another.
    double same_sample_s() const { return header_->has(Role::pid) ? 0.02 : 0; }

    void add(Row& row)
    {
        std::optional<double> const time_s = clock_.seconds_at(row.stamp);
        if (header_->has(Role::time) && !time_s) {
            refuse("\"{:.40}\" is not a time", row.stamp);
        }
        std::string const key =
            fmt::format("{} {} {}", header_->has(Role::uuid) ? 0 : row.gpu.index, row.gpu.uuid, row.gpu.pci_address);
        auto const [found, is_new] = cards_.try_emplace(key, Card{run_.gpus.size()});
        if (is_new) {
            row.gpu.index = header_->has(Role::index) ? row.gpu.index : static_cast<int>(run_.gpus.size());
            run_.add_gpu(row.gpu);
        }
        Card& card = found->second;
        double const step_s = time_s.value_or(card.time_s) - card.time_s;
        if (!is_new) {
            steps_s_.insert(steps_s_.end(), step_s > same_sample_s() ? 1 : 0, step_s);
        }
        if (card.pids.contains(row.pid) || step_s > same_sample_s()) {
            flush(card);
        }
        card.time_s = time_s.value_or(card.samples);
        card.pids.insert(row.pid);
        for (auto const& [quantity, name] : node::quantities) {
            if (Reading& sum = card.readings[quantity]; sum.value) {
                *sum.value += row.readings[quantity].value.value_or(0);
                if (quantity == Quantity::utilization ||
                    quantity == Quantity::memory_traffic) { // processes' shares overlap
                    sum.value = std::min(*sum.value, 100.0);
                }
            } else {
                sum = std::move(row.readings[quantity]);
            }
        }
    }

    void flush(Card& card)
    {
        if (!card.pids.empty()) {
            run_.gpus[card.place].add(card.time_s, card.readings,
                                      1); // a log is sampled evenly, whatever its stamps say
            run_.elapsed_s = std::max(run_.elapsed_s, card.time_s);
            card = {card.place, card.samples + 1};
        }
    }

    node::Run run_;
    std::optional<SmiHeader> header_;
    LogClock clock_;
    std::map<std::string, Card> cards_;
    Cells cells_before_;
    std::vector<double> steps_s_; ///< between each card's samples
    int good_lines_ = 0;
    std::string first_fault_;
    bool has_doubts_ = false;
};

} // namespace

std::optional<node::Run> read_smi_log(std::string_view given)
{
    std::string const text = with_plain_spaces(given);
    return LogReader(text, LogReader(text, std::nullopt).sampling()).finish();
}

} // namespace wirespeed::report
