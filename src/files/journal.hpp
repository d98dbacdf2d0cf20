#pragma once

#include "io/file.hpp"

#include <nlohmann/json.hpp>

#include <vector>

namespace wirespeed {

/// The file beside an unfinished output that says how far it has come: one JSON object to a line. Only one job at a
/// time may have it open. If it is empty at the end, it is removed.
class Journal {
  public:
    static constexpr std::string_view suffix = ".journal";

    explicit Journal(std::filesystem::path const& output);
    Journal(Journal const&) = delete;
    Journal& operator=(Journal const&) = delete;
    ~Journal();

    /// Gives away the whole lines that an earlier job left.
    std::vector<nlohmann::json> take_earlier() { return std::move(earlier_); }

    /// Cuts the file off after so many lines, if it has more.
    void keep(std::size_t lines);

    std::size_t lines() const { return ends_.size() - 1; }

    void append(nlohmann::json const& line);

  private:
    std::filesystem::path path_;
    std::unique_ptr<OutputFile> file_;
    std::vector<nlohmann::json> earlier_;
    std::vector<std::size_t> ends_ = {0}; ///< of no line, and of each
};

} // namespace wirespeed
