#pragma once

#include "node/record/sampling.hpp"

#include <optional>
#include <string>
#include <vector>

namespace wirespeed::report {

/// Turns a log's timestamps into seconds since its first. They have no time zone, and a spreadsheet may have respelt
/// them: only their differences are taken.
class LogClock {
  public:
    /// \param sampling  if it is known, a gap counts as one usual step
    explicit LogClock(std::optional<node::Sampling> sampling) : sampling_(sampling) {}

    /// Gives nothing for text that is no time. The result never falls.
    std::optional<double> seconds_at(std::string const& stamp);

    /// False if the stamps stop at the minute.
    bool has_seconds() const { return has_seconds_; }
    bool has_gone_back() const { return has_gone_back_; }
    int gaps() const { return gaps_; }

  private:
    struct Stamp {
        std::vector<double> days; ///< for each way to read the date; empty if there is none
        double seconds = 0;       ///< into the day
        double period_s = 86400;  ///< after which a stamp without a date repeats
    };

    std::optional<Stamp> parse(std::string const& text);
    double step_to(Stamp const& next) const;

    std::optional<node::Sampling> sampling_;
    int gaps_ = 0;
    std::optional<Stamp> latest_;
    double elapsed_s_ = 0;
    bool has_seconds_ = false;
    bool has_gone_back_ = false;
};

} // namespace wirespeed::report
