#pragma once

#include "node/telemetry/readings.hpp"

#include <vector>

namespace wirespeed::report {

/// What a column of a log holds.
struct SmiColumn {
    enum class Role {
        ignored,
        date,
        time,
        index,
        uuid,
        address,
        name,
        pid,
        memory_total,
        mig_mode,
        measure,
        reason_mask,
        reason_flag
    };

    Role role = Role::ignored;
    node::Quantity quantity{}; ///< of a measure
    std::string_view unit;     ///< in lower case
    unsigned reason = 0;       ///< the bit that a flag stands for
    std::string title;
};

/// The header of a log of nvidia-smi, which says how to read the rows below it. Columns are known by name, since
/// drivers add and rename them.
class SmiHeader {
  public:
    /// Gives nothing if `line` is no header.
    static std::optional<SmiHeader> parse(std::string_view line);

    std::vector<SmiColumn> const& columns() const { return columns_; }
    bool has(SmiColumn::Role role) const;

    /// "nvidia-smi dmon log".
    std::string kind() const;

    std::vector<std::string> cells_of(std::string_view line) const;

  private:
    SmiHeader(std::string_view line, std::string_view separator, bool is_query);

    std::string_view separator_;
    bool is_query_; ///< or else dmon or pmon
    std::vector<SmiColumn> columns_;
};

} // namespace wirespeed::report
