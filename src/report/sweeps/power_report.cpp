#include "report/sweeps/power_report.hpp"

#include "core/check.hpp"
#include "core/text.hpp"

#include <cmath>

namespace wirespeed::report {
namespace {

Json describe(node::PowerCurve const& curve, double watts)
{
    return {{"limit_w", watts},
            {"throughput", curve.throughput_at(watts)},
            {"throughput_per_w", curve.throughput_at(watts) / curve.draw_at(watts)}};
}

Json split_budget(node::PowerCurve const& curve, PowerQuestion const& question)
{
    double const for_cards = question.budget_w.value() * question.efficiency - question.host_w;
    std::optional<node::PowerSplit> const split = curve.split(for_cards, question.cards, question.idle_w);
    if (!split) {
        refuse("the budget leaves {:.0f} W for the cards, which runs none at the lowest limit measured, {} W",
               for_cards, curve.least_w());
    }
    return {{"wall_w", *question.budget_w},  {"for_cards_w", for_cards},  {"cards", question.cards},
            {"working_cards", split->cards}, {"limit_w", split->limit_w}, {"throughput", split->throughput}};
}

} // namespace

Json figures_of(std::span<node::PowerPoint const> points, PowerQuestion const& question)
{
    node::PowerCurve const curve(points);
    Json json = {{"format", power_format},
                 {"version", 1},
                 {"sweet_spot_w", curve.sweet_spot_w(question.share)},
                 {"kept_share", question.share},
                 {"highest_limit_w", curve.most_w()},
                 {"most_efficient_w", curve.most_efficient_w()},
                 {"best_frames_per_joule", describe(curve, curve.most_efficient_w())["throughput_per_w"]},
                 {"budget", question.budget_w ? split_budget(curve, question) : Json()},
                 {"fit", {{"formula", curve.formula()}, {"residual_percent", 100 * curve.residual()}}}};
    for (node::PowerPoint const& point : points) {
        json["points"].push_back({{"limit_w", point.limit_w},
                                  {"throughput", point.throughput},
                                  {"draw_w", or_null(point.draw_w)},
                                  {"flaw", or_null(point.flaw)}});
    }
    constexpr int steps = 50;
    for (int step = 0; step <= steps; ++step) {
        json["fit"]["curve"].push_back(
            describe(curve, std::lerp(curve.least_w(), curve.most_w(), double(step) / steps)));
    }
    return json;
}

std::string power_advice(Json const& figures)
{
    auto const number = [&](char const* key) { return figures.at(key).get<double>(); };
    std::string text = fmt::format("{:g} W keeps {:g} % of the throughput at {:g} W. The most work for a joule is at "
                                   "{:g} W: {} frames, or whatever the throughput counts.",
                                   number("sweet_spot_w"), 100 * number("kept_share"), number("highest_limit_w"),
                                   number("most_efficient_w"), rounded(number("best_frames_per_joule")));
    if (Json const& budget = figures.at("budget"); !budget.is_null()) {
        text += fmt::format(" Within {:g} W at the wall, run {} of the {} cards at {:g} W, for a throughput of {}.",
                            budget.at("wall_w").get<double>(), budget.at("working_cards").get<int>(),
                            budget.at("cards").get<int>(), budget.at("limit_w").get<double>(),
                            rounded(budget.at("throughput")));
    }
    return text;
}

void add_power(Page& page, Json const& figures)
{
    std::multimap<double, Json> along; // the curve's points and the measured ones share an axis
    for (Json const& point : figures.at("fit").at("curve")) {
        along.emplace(point.at("limit_w"), point);
    }
    std::vector<std::vector<std::string>> rows = {{"Limit (W)", "Throughput", "Draw (W)", "Left out because"}};
    bool is_clean = true;
    for (Json point : figures.at("points")) {
        Json const draw = point.at("draw_w");
        bool const is_sound = point.at("flaw").is_null();
        rows.push_back({rounded(point.at("limit_w")), rounded(point.at("throughput")),
                        draw.is_null() ? "–" : rounded(draw), is_sound ? "" : point.at("flaw").get<std::string>()});
        point["throughput_per_w"] =
            point.at("throughput").get<double>() / (draw.is_null() ? point.at("limit_w") : draw).get<double>();
        is_clean = is_clean && is_sound;
        if (is_sound) {
            along.emplace(point.at("limit_w"), point);
        }
    }
    auto const chart = [&](std::string title, std::string y_title, char const* key) {
        Chart made{std::move(title), "power limit (W)", std::move(y_title)};
        made.series = {{.name = "measured"}, {.name = "fitted", .colour = 1, .is_dashed = true}};
        for (auto const& [watts, point] : along) {
            bool const is_measured = point.contains("flaw");
            made.x.push_back(watts);
            made.series[0].y.push_back(is_measured ? point.at(key).get<double>() : NAN);
            made.series[1].y.push_back(is_measured ? NAN : point.at(key).get<double>());
        }
        made.series[1].bridges_gaps = true;
        return made;
    };
    page.verdict(power_advice(figures), is_clean);
    page.charts(
        {chart("Throughput", "a second", "throughput"), chart("Efficiency", "for a joule", "throughput_per_w")});
    page.paragraph(fmt::format("The curve is {}. The points lie {:.1f} % from it. Where the draw is not known, "
                               "efficiency takes the limit for it.",
                               figures.at("fit").at("formula").get<std::string>(),
                               figures.at("fit").at("residual_percent").get<double>()));
    page.table(rows);
}

} // namespace wirespeed::report
