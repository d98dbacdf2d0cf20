#pragma once

#include "report/json.hpp"

#include <filesystem>
#include <vector>

namespace wirespeed {

struct ReportJob {
    std::vector<std::filesystem::path> inputs;
    std::filesystem::path output; ///< the page; optional
};

struct Report {
    std::string summary; ///< for a terminal
    report::Json figures;
};

Report make_report(ReportJob const& job);

} // namespace wirespeed
