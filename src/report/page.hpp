#pragma once

#include "report/chart.hpp"
#include "report/heat_figure.hpp"
#include "report/time_chart.hpp"

#include <functional>
#include <string_view>

namespace wirespeed::report {

/// `text` as HTML or SVG shows it, in an element or in a quoted attribute.
std::string escaped(std::string_view text);

/// One HTML file that needs nothing else. All that it is given is text, never markup.
class Page {
  public:
    struct Item {
        std::string lead; ///< in bold
        std::string text;
    };

    explicit Page(std::string_view title);

    void heading(std::string_view text);
    void paragraph(std::string_view text);
    /// A paragraph that stands out, as good or bad news.
    void verdict(std::string_view text, bool is_good);
    /// The first row names the columns.
    void table(std::vector<std::vector<std::string>> const& rows);
    void charts(std::vector<Chart> const& side_by_side);
    void heat_figures(std::vector<HeatFigure> const& side_by_side);
    /// Text whose lines and indents are kept.
    void code(std::string_view text);
    /// What `fill` adds to the page goes under a title, which the reader clicks to show or hide it.
    void fold(std::string_view title, bool is_open, std::function<void()> const& fill);

    void list(std::vector<Item> const& items);

    /// Once on a page at most.
    void time_charts(std::vector<TimeChart> const& charts, double elapsed_s);

    std::string html() const;

  private:
    std::string html_;
};

} // namespace wirespeed::report
