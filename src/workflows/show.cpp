#include "workflows/show.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "files/frame_reader.hpp"
#include "files/outputs.hpp"
#include "files/provenance.hpp"
#include "files/raw/record_file.hpp"
#include "io/file.hpp"
#include "report/heat_figure.hpp"

#include <algorithm>
#include <cmath>

namespace wirespeed {
namespace {

using Column = report::HeatFigure::Column;
constexpr char const* charge_unit = "electrons per tick";

struct Input {
    enum class Kind { adc, charge, truth };

    std::filesystem::path path;
    DenseFrame frame;
    Kind kind;
};

/// Charge is zero outside its ROIs, whereas ADC counts have noise everywhere.
bool is_mostly_zero(Samples const& samples)
{
    std::int64_t excess = 0;
    for (int row = 0; row < samples.rows; ++row) {
        for (int tick = row % 7; tick < samples.ticks; tick += 7) {
            excess += samples.at(row, tick) == 0 ? 1 : -1;
        }
    }
    return excess > 0;
}

Input read_input(std::filesystem::path const& path, ShowJob const& job)
{
    bool const needs_map = !job.channel_map && in_context(path.string(), [&] { return raw::is_hdf5(path); });
    FrameReader reader(path, {job.tag, needs_map ? channel_map_of(description_for(job.inputs, job.options.detector))
                                                 : job.channel_map});
    while (std::optional<StoredFrame> const stored = reader.next()) {
        if (stored->number() == job.frame.value_or(stored->number())) {
            DenseFrame frame = stored->load();
            bool const is_charge = stored->is_charge() || is_mostly_zero(frame.samples);
            bool const is_simulated = read_provenance(path).contains("seed");
            return {path, std::move(frame),
                    !is_charge ? Input::Kind::adc : (is_simulated ? Input::Kind::truth : Input::Kind::charge)};
        }
    }
    refuse("{}: it has no frame{}", path.string(), job.frame ? fmt::format(" {}", *job.frame) : "s");
}

/// The channels in one row of the picture.
struct Band {
    std::string title;
    Interval channels;
};

void widen(std::optional<Interval>& interval, int first, int last)
{
    Interval const before = interval.value_or(Interval{first, last});
    interval = {std::min(before.first, first), std::max(before.last, last)};
}

std::optional<Interval> overlap(std::optional<Interval> all, std::optional<Interval> wanted)
{
    if (all && wanted) {
        all = {std::max(all->first, wanted->first), std::min(all->last, wanted->last)};
    }
    return all && all->first <= all->last ? all : std::nullopt;
}

class Display {
  public:
    explicit Display(ShowJob const& job) : job_(job), options_(job.options)
    {
        std::optional<Interval> ticks;
        for (std::filesystem::path const& path : job.inputs) {
            DenseFrame const& frame = inputs_.emplace_back(read_input(path, job)).frame;
            widen(ticks, frame.info.first_tick, frame.info.first_tick + frame.samples.ticks - 1);
            channels_.insert(frame.info.channels.begin(), frame.info.channels.end());
        }
        choose_bands();
        ticks = overlap(ticks, job.ticks);
        if (!ticks || bands_.empty()) {
            refuse("there is nothing to draw: the frames have no {} in the range asked for",
                   ticks ? "channels" : "ticks");
        }
        ticks_ = *ticks;
    }

    report::HeatFigure figure()
    {
        FrameInfo const& first = inputs_.front().frame.info;
        report::HeatFigure figure{
            .title = fmt::format("{}frame {}", place_, first.number),
            .x = {fmt::format("tick ({:g} ns)", own_tick(first)), ticks_.first - 0.5, ticks_.last + 0.5},
            .panel_width = job_.panel_width,
            .panel_height = job_.panel_width * (bands_.size() > 1 ? 5 : 8) / 8};
        for (Band const& band : bands_) {
            figure.rows.push_back({band.title, band.channels.first - 0.5, band.channels.last + 0.5});
        }
        for (Input const& input : inputs_) {
            std::size_t const before = figure.columns.size();
            in_context(input.path.string(), [&] { add_columns(input, figure.columns); });
            for (Column& column : std::span(figure.columns).subspan(before)) {
                column.subtitle = input.path.filename().string();
            }
        }
        return figure;
    }

    int frame_number() const { return inputs_.front().frame.info.number; }

  private:
    /// Runs `work`. If it only serves what the user did not ask for, a refusal is a warning.
    static void attempt(bool is_asked_for, std::string_view otherwise, auto const& work)
    {
        try {
            work();
        } catch (InputError const& error) {
            if (is_asked_for) {
                throw;
            }
            warn(fmt::format("{}, since {}", otherwise, error.what()));
        }
    }

    /// That of the anode that is drawn. A frame that does not suit the detector can still be drawn.
    double own_tick(FrameInfo const& info) const
    {
        bool const is_as_recorded = description_ && options_.anode && info.tick_ns == description_->recorded_tick();
        return is_as_recorded ? description_->anode(*options_.anode).electronics.recorded_tick() : info.tick_ns;
    }

    void choose_bands()
    {
        bool const needs_wires = !options_.detector.empty() || options_.anode || job_.planes.size() < plane_count;
        attempt(needs_wires, "the planes are drawn as one", [&] { split_planes(); });
        if (!description_ && !channels_.empty()) {
            add_band("channel", Interval{*channels_.begin(), *channels_.rbegin()});
        }
    }

    void split_planes()
    {
        Detector const detector(description_for(job_.inputs, options_.detector), Detector::Needs::wires);
        PerPlane<std::optional<Interval>> planes;
        for (int const channel : channels_) {
            Detector::ChannelPlace const place = detector.locate(channel);
            int const ident = detector.ident_of(channel);
            if (overlap(Interval{channel, channel}, job_.channels) && ident == options_.anode.value_or(ident)) {
                options_.anode = ident;
                widen(planes[place.plane], channel, channel);
            }
        }
        for (int const plane : job_.planes) {
            add_band(fmt::format("{} channel", plane_names.at(plane)), planes[plane]);
        }
        description_ = detector.description();
        place_ = fmt::format("{}, anode {}, ", description_->name, options_.anode.value_or(0));
    }

    void add_band(std::string title, std::optional<Interval> channels)
    {
        if (std::optional<Interval> const shown = overlap(channels, job_.channels)) {
            bands_.push_back({std::move(title), *shown});
        }
    }

    bool draws(Panel panel) const
    {
        bool const has_result = std::ranges::count(inputs_, Input::Kind::charge, &Input::kind) > 0;
        return job_.panels.empty() ? panel != Panel::rois || !has_result : job_.panels.contains(panel);
    }

    void add_columns(Input const& input, std::vector<Column>& columns)
    {
        auto const& [info, samples, storage] = input.frame;
        if (input.kind != Input::Kind::adc) {
            columns.push_back(charge_column(input.kind == Input::Kind::truth ? "True charge" : "Charge"));
            paint(columns.back(), info.channels, samples, info.first_tick);
            return;
        }
        if (draws(Panel::raw)) {
            columns.push_back(blank(
                {.title = "Raw", .unit = "ADC counts above the median", .is_signed = true, .limit = job_.adc_limit}));
            paint(columns.back(), info.channels, samples, info.first_tick, true);
        }
        if (draws(Panel::deconvolved) || draws(Panel::rois)) {
            attempt(!job_.panels.empty(), "only the raw counts are drawn",
                    [&] { add_processed(input.frame, columns); });
        }
    }

    void add_processed(DenseFrame const& adc, std::vector<Column>& columns)
    {
        if (!processor_) {
            processor_.emplace(options_,
                               description_ ? *description_ : description_for(job_.inputs, options_.detector));
        }
        Taps taps;
        ChargeFrame const charge = processor_->process(adc.info, adc.samples, &taps);
        if (draws(Panel::deconvolved) && !taps.empty()) {
            columns.push_back(charge_column("Deconvolved"));
            columns.back().is_signed = true;
            for (std::string_view const plane : plane_names) {
                std::vector<std::int32_t> const channels = taps.at(fmt::format("channels_{}", plane)).integers();
                MatrixView<float const> const gauss(
                    taps.at(fmt::format("gauss_{}", plane)).elements<float>().data(), static_cast<int>(channels.size()),
                    static_cast<int>(taps.at(fmt::format("gauss_{}", plane)).shape()[1]));
                paint(columns.back(), channels, Samples::of(gauss), charge.info.first_tick);
            }
        }
        if (draws(Panel::rois)) {
            Matrix<float> const dense = charge.dense();
            columns.push_back(charge_column("Charge in ROIs"));
            paint(columns.back(), charge.info.channels, Samples::of(dense.view()), charge.info.first_tick);
        }
    }

    Column charge_column(std::string title) const
    {
        return blank({.title = std::move(title), .unit = charge_unit, .limit = job_.charge_limit});
    }

    Column blank(Column column) const
    {
        for (Band const& band : bands_) {
            auto const span = [](Interval range) { return static_cast<double>(range.last) - range.first + 1; };
            if (span(band.channels) * span(ticks_) > 2e9) {
                refuse("the channels and ticks span too much for one picture; give --channels or --ticks");
            }
            column.panels.emplace_back(static_cast<int>(span(band.channels)), static_cast<int>(span(ticks_)));
        }
        return column;
    }

    void paint(Column& column, std::span<std::int32_t const> channels, Samples const& samples, int first_tick,
               bool subtracts_median = false) const
    {
        std::optional<Interval> const ticks = overlap(Interval{first_tick, first_tick + samples.ticks - 1}, ticks_);
        for (std::size_t band = 0; band < bands_.size() && ticks; ++band) {
            for (int row = 0; row < samples.rows; ++row) {
                if (!overlap(Interval{channels[row], channels[row]}, bands_[band].channels)) {
                    continue;
                }
                float const origin = subtracts_median ? median(samples, row) : 0;
                std::span<float> const target = column.panels[band][channels[row] - bands_[band].channels.first];
                for (int tick = ticks->first; tick <= ticks->last; ++tick) {
                    target[tick - ticks_.first] = samples.at(row, tick - first_tick) - origin;
                }
            }
        }
    }

    static float median(Samples const& samples, int row)
    {
        std::vector<float> values(samples.ticks);
        for (int tick = 0; tick < samples.ticks; ++tick) {
            values[tick] = std::isnan(samples.at(row, tick)) ? 0 : samples.at(row, tick);
        }
        std::ranges::nth_element(values, values.begin() + samples.ticks / 2);
        return values[samples.ticks / 2];
    }

    ShowJob const& job_;
    Options options_;
    std::vector<Input> inputs_;
    std::set<int> channels_; ///< of all the inputs
    std::optional<Description> description_;
    std::string place_; ///< the detector and the anode, if they are known
    std::vector<Band> bands_;
    Interval ticks_{};
    std::optional<Processor> processor_;
};

} // namespace

ShowResult show(ShowJob const& job)
{
    if (job.inputs.empty() || job.output.extension() != ".png") {
        refuse("a picture needs an input, and an output whose name ends in .png");
    }
    check_distinct(job.inputs, {job.output});
    OutputFile file(job.output);
    Display display(job);
    report::HeatFigure const figure = display.figure();
    if (figure.columns.empty()) {
        refuse("there is nothing to draw: the frames have no samples");
    }
    file.write(report::draw(figure).bytes());
    file.commit();
    ShowResult result{display.frame_number()};
    std::ranges::transform(figure.columns, std::back_inserter(result.columns), &Column::title);
    return result;
}

} // namespace wirespeed
