#include "report/page.hpp"

#include "core/text.hpp"

#include <fmt/format.h>

namespace wirespeed::report {
namespace {

constexpr std::string_view style = R"(
body { font: 15px/1.5 system-ui, sans-serif; color: #202020; background: white; max-width: 1200px; margin: 2em auto;
       padding: 0 1em }
p { max-width: 60em; overflow-wrap: anywhere }
h2 { margin-top: 1.8em }
svg { max-width: 100% }
.pictures { display: flex; gap: 10px; align-items: start }
.pictures img { min-width: 0 }
summary { cursor: pointer; font-weight: bold; margin: .5em 0 }
pre { padding: .6em 1em; background: #f4f4f4; max-height: 24em; overflow: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .25em .9em; border-bottom: 1px solid #ddd; text-align: right }
th:first-child, td:first-child { padding-left: 0; text-align: left }
.good, .bad { padding: .6em 1em; border-left: 5px solid #009e73; background: #edf8f4 }
.bad { border-color: #d55e00; background: #fdf1e8 }
li { max-width: 58em; margin: .3em 0; overflow-wrap: anywhere }
.table { overflow-x: auto }
td { white-space: nowrap }
td:first-child, .wide { white-space: normal; overflow-wrap: anywhere; min-width: 9em; max-width: 30em }
#time-charts { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(460px, 100%), 1fr)); gap: 1em 2em }
#time-charts svg { font-size: 12px; cursor: crosshair; user-select: none; touch-action: pan-y }
figure { margin: 0 }
figcaption { font-weight: bold }
.hint { grid-column: 1 / -1; margin: 0; color: #666 }
.line { fill: none; stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round }
.legend { font-size: 13px; display: flex; flex-wrap: wrap; gap: 0 1em; overflow-wrap: anywhere }
.legend i { display: inline-block; width: 16px; margin: 0 .3em .3em 0 }
.legend b { display: inline-block; min-width: 4.5em; margin-left: .4em; font-variant-numeric: tabular-nums }
)";

std::string base64(Bytes bytes)
{
    constexpr std::string_view digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    std::string text;
    for (std::size_t first = 0; first < bytes.size(); first += 3) {
        unsigned group = 0;
        for (std::size_t index = first; index < first + 3; ++index) {
            group = group << 8U | (index < bytes.size() ? std::to_integer<unsigned>(bytes[index]) : 0);
        }
        for (std::size_t digit = 0; digit < 4; ++digit) {
            text += first + digit <= bytes.size() ? digits[group >> (18 - 6 * digit) & 63U] : '=';
        }
    }
    return text;
}

} // namespace

std::string escaped(std::string_view text)
{
    std::string safe;
    for (char const letter : printable(text)) {
        if (std::string_view("&<>\"'").find(letter) != std::string_view::npos) {
            safe += fmt::format("&#{};", static_cast<int>(letter));
        } else {
            safe += letter;
        }
    }
    return safe;
}

Page::Page(std::string_view title)
    : html_(fmt::format("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">"
                        "<meta name=\"viewport\" content=\"width=device-width\"><title>{0}</title>"
                        "<style>{1}</style></head>\n<body><h1>{0}</h1>\n",
                        escaped(title), style))
{
}

void Page::heading(std::string_view text)
{
    html_ += fmt::format("<h2>{}</h2>\n", escaped(text));
}

void Page::paragraph(std::string_view text)
{
    html_ += fmt::format("<p>{}</p>\n", escaped(text));
}

void Page::verdict(std::string_view text, bool is_good)
{
    html_ += fmt::format("<p class=\"{}\">{}</p>\n", is_good ? "good" : "bad", escaped(text));
}

void Page::table(std::vector<std::vector<std::string>> const& rows)
{
    html_ += "<div class=\"table\"><table>";
    for (std::vector<std::string> const& row : rows) {
        html_ += "<tr>";
        for (std::string const& cell : row) {
            html_ += fmt::format("<{0}{2}>{1}</{0}>", &row == rows.data() ? "th" : "td", escaped(cell),
                                 cell.size() > 24 ? " class=\"wide\"" : "");
        }
        html_ += "</tr>\n";
    }
    html_ += "</table></div>\n";
}

void Page::charts(std::vector<Chart> const& side_by_side)
{
    html_ += to_svg(side_by_side);
}

void Page::heat_figures(std::vector<HeatFigure> const& side_by_side)
{
    html_ += "<div class=\"pictures\">";
    for (HeatFigure const& figure : side_by_side) {
        html_ += fmt::format(R"(<img alt="{}" src="data:image/png;base64,{}">)", escaped(figure.columns.at(0).title),
                             base64(draw(figure).bytes()));
    }
    html_ += "</div>\n";
}

void Page::code(std::string_view text)
{
    html_ += "<pre>";
    while (!text.empty()) {
        std::string_view const line = text.substr(0, text.find('\n'));
        html_ += escaped(line) + "\n";
        text.remove_prefix(std::min(line.size() + 1, text.size()));
    }
    html_ += "</pre>\n";
}

void Page::fold(std::string_view title, bool is_open, std::function<void()> const& fill)
{
    html_ += fmt::format("<details{}><summary>{}</summary>\n", is_open ? " open" : "", escaped(title));
    fill();
    html_ += "</details>\n";
}

void Page::list(std::vector<Item> const& items)
{
    html_ += "<ul>";
    for (Item const& item : items) {
        html_ += fmt::format("<li><b>{}</b> {}</li>\n", escaped(item.lead), escaped(item.text));
    }
    html_ += "</ul>\n";
}

void Page::time_charts(std::vector<TimeChart> const& charts, double elapsed_s)
{
    html_ += to_html(charts, elapsed_s);
}

std::string Page::html() const
{
    return html_ + "</body></html>\n";
}

} // namespace wirespeed::report
