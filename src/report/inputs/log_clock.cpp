#include "report/inputs/log_clock.hpp"

#include "io/cells.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <regex>

namespace wirespeed::report {
namespace {

constexpr double day_s = 86400;

/// Since 1970, for each order in which the numbers make a date.
std::vector<double> days_of(std::string const& text)
{
    std::vector<int> numbers;
    static std::regex const number(R"(\d{1,8})");
    std::transform(std::sregex_iterator(text.begin(), text.end(), number), std::sregex_iterator(),
                   std::back_inserter(numbers), [](std::smatch const& match) { return std::stoi(match.str()); });
    if (numbers.size() == 1) { // dmon's 20260501
        numbers = {numbers[0] / 10000, numbers[0] / 100 % 100, numbers[0] % 100};
    }
    std::vector<double> days;
    for (auto const [year, month, day] : {std::array{0, 1, 2}, {2, 1, 0}, {2, 0, 1}}) {
        if (numbers.size() == 3 && numbers[month] <= 12 && numbers[day] <= 31) {
            std::chrono::year_month_day const date =
                std::chrono::year(2000 + numbers[year] % 100) / numbers[month] / numbers[day];
            if (date.ok()) {
                days.push_back(static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()));
            }
        }
    }
    return days;
}

double number_in(std::ssub_match const& part)
{
    return parse_measure(part.str(), Digits::decimal).value_or(Measure{0}).value;
}

} // namespace

std::optional<double> LogClock::seconds_at(std::string const& stamp)
{
    std::optional<Stamp> const next = stamp.size() < 60 ? parse(lower_case(stamp)) : std::nullopt;
    if (!next) {
        return std::nullopt;
    }
    double const step_s = latest_ ? step_to(*next) : 0;
    has_gone_back_ = has_gone_back_ || step_s < 0;
    bool const is_leap = sampling_ && sampling_->is_gap(std::abs(step_s));
    gaps_ += is_leap ? 1 : 0;
    elapsed_s_ += is_leap ? sampling_->usual_step_s : std::max(step_s, 0.0);
    latest_ = next;
    return elapsed_s_;
}

std::optional<LogClock::Stamp> LogClock::parse(std::string const& text)
{
    static std::regex const time(R"((\d{1,2}):(\d\d)(?::(\d\d))?([.,]\d+)? ?(?:([ap])\.?m)?)");
    std::smatch parts;
    if (!std::regex_search(text, parts, time)) { // a spreadsheet's count of days, or seconds since 1970
        std::optional<Measure> const count = parse_measure(text, Digits::decimal);
        if (!count || !count->unit.empty() || count->value < 3e4 || (count->value > 1e5 && count->value < 1e9) ||
            count->value > 1e10) {
            return std::nullopt;
        }
        has_seconds_ = true;
        return Stamp{{0}, count->value * (count->value < 1e9 ? day_s : 1)};
    }
    has_seconds_ = has_seconds_ || parts[3].matched || parts[4].matched;
    if (parts[4].matched && !parts[3].matched) { // "36:55.9", as a spreadsheet shows a time with milliseconds
        return Stamp{{}, 60 * number_in(parts[1]) + number_in(parts[2]) + number_in(parts[4]), 3600};
    }
    double const hours =
        parts[5].matched ? std::fmod(number_in(parts[1]), 12) + (parts[5] == "p" ? 12 : 0) : number_in(parts[1]);
    return Stamp{days_of(parts.prefix()),
                 3600 * hours + 60 * number_in(parts[2]) + number_in(parts[3]) + number_in(parts[4])};
}

// Of the ways to read 01/02/2026, the one that puts the two stamps closest is right, since a log is continuous.
double LogClock::step_to(Stamp const& next) const
{
    Stamp const& before = latest_.value();
    double const within_day = next.seconds - before.seconds;
    std::optional<double> best;
    for (double const from : before.days) {
        for (double const to : next.days) {
            double const step = (to - from) * day_s + within_day;
            best = best && std::abs(*best) <= std::abs(step) ? *best : step;
        }
    }
    return best.value_or(within_day < -next.period_s / 2 ? within_day + next.period_s : within_day);
}

} // namespace wirespeed::report
