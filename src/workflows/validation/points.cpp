#include "workflows/validation/points.hpp"

#include <algorithm>

namespace wirespeed::validation {
namespace {

/// Each point, or pair of tracks, has this many ticks of a frame to itself.
constexpr int slot_ticks = 64;
constexpr int spare_slots = 3; ///< at each end; a signal starts long before its charge arrives
constexpr int reach_ticks = 20;
constexpr int reach_wires = 4;

/// Where a point arrives, in an image in which sample i covers i - 1/2 to i + 1/2.
struct Place {
    double wire;
    double tick;
};

/// Calls `use(point, tick)` for each slot of a frame.
void for_each_slot(Rig& rig, auto const& use)
{
    for (int slot = spare_slots; slot < rig.ticks() / slot_ticks - spare_slots; ++slot) {
        PlanePoint const point = rig.any_point(0.8);
        use(point, (slot + 0.5) * slot_ticks + rig.random().uniform(-2, 2));
    }
}

/// Calls `use(wires from the place, ticks from it, charge)` for the samples near it.
void for_each_near(Matrix<float> const& image, Place place, int wires, auto const& use)
{
    auto const middle = static_cast<int>(std::lround(place.wire));
    for (int wire = std::max(middle - wires, 0); wire <= std::min(middle + wires, image.rows() - 1); ++wire) {
        for (int tick = static_cast<int>(place.tick) - reach_ticks; tick <= place.tick + reach_ticks; ++tick) {
            use(wire - place.wire, tick - place.tick, image[wire][tick]);
        }
    }
}

/// Summed over points.
struct Spread {
    double charge = 0;
    Place squares{}; ///< charge times the squared distance from its point's centroid

    void add(Matrix<float> const& image, Place place)
    {
        double sum = 0;
        Place moment{};
        for_each_near(image, place, reach_wires, [&](double wires, double ticks, double value) {
            sum += value;
            moment = {moment.wire + value * wires, moment.tick + value * ticks};
        });
        charge += sum;
        if (sum > 0) {
            for_each_near(image, place, reach_wires, [&](double wires, double ticks, double value) {
                squares.wire += value * square(wires - moment.wire / sum);
                squares.tick += value * square(ticks - moment.tick / sum);
            });
        }
    }

    double width(double Place::*axis) const { return std::sqrt(squares.*axis / charge); }
};

/// For each distance tried: the charge midway between the two tracks, and on them.
class Dips {
  public:
    static constexpr int distances = 17;

    /// \param distance  the index of one
    /// \param half      from the middle to either track, in samples
    void add(Matrix<float> const& image, Place middle, Apart apart, int distance, double half)
    {
        for_each_near(image, middle, 2 * reach_wires, [&](double wires, double ticks, double value) {
            auto const weight = [&](double at) {
                return std::max(1 - std::abs((apart == Apart::in_time ? ticks : wires) - at), 0.0);
            };
            between_[distance] += value * weight(0);
            on_[distance] += value * (weight(-half) + weight(half)) / 2;
        });
    }

    /// As a fractional index of the distances.
    double separation() const
    {
        constexpr double separate = 0.8;
        for (int index = distances - 1; index > 0; --index) {
            double const farther = between_[index] / on_[index];
            if (double const nearer = between_[index - 1] / on_[index - 1]; farther <= separate && nearer > separate) {
                return index - (separate - farther) / (nearer - farther);
            }
        }
        return NAN;
    }

  private:
    std::array<double, distances> between_{};
    std::array<double, distances> on_{};
};

} // namespace

PerPlane<PointFigures> study_points(Rig& rig, double electrons, double greatest_depth, int frames)
{
    PerPlane<FoundAndTrue<Spread>> spreads{};
    for (int frame = 0; frame < frames; ++frame) {
        std::vector<Depo> depos;
        std::vector<double> ticks;
        for_each_slot(rig, [&](PlanePoint point, double tick) {
            depos.push_back(rig.depo(point, rig.random().uniform(0, greatest_depth), tick, electrons));
            ticks.push_back(tick - 0.5);
        });
        PerPlane<PlaneImages> const images = rig.run(depos);
        for (int plane = 0; plane < plane_count; ++plane) {
            for (std::size_t index = 0; index < depos.size(); ++index) {
                Place const place{rig.wires(plane).coordinate({depos[index].z, depos[index].y}), ticks[index]};
                spreads[plane].found.add(images[plane].found, place);
                spreads[plane].truth.add(images[plane].truth, place);
            }
        }
    }
    PerPlane<PointFigures> figures{};
    std::ranges::transform(spreads, figures.begin(), [](FoundAndTrue<Spread> const& spread) {
        return PointFigures{spread.found.charge / spread.truth.charge - 1,
                            {spread.found.width(&Place::tick), spread.truth.width(&Place::tick)},
                            {spread.found.width(&Place::wire), spread.truth.width(&Place::wire)}};
    });
    return figures;
}

FoundAndTrue<double> study_separation(Rig& rig, int plane, Apart apart, int frames)
{
    constexpr int length_mm = 20;
    WirePlane const& wires = rig.wires(plane);
    bool const in_time = apart == Apart::in_time;
    auto const samples_apart = [=](double index) { return in_time ? 4 + 0.625 * index : 0.8 + 0.2 * index; };
    double const depth = std::min(100.0, rig.greatest_depth() / 2); // mm; near, where diffusion hides least

    FoundAndTrue<Dips> dips;
    for (int frame = 0; frame < frames; ++frame) {
        std::vector<Depo> depos;
        std::vector<Place> middles;
        for_each_slot(rig, [&](PlanePoint point, double tick) {
            double const half = samples_apart(static_cast<double>(middles.size() % Dips::distances)) / 2;
            for (double const side : {-half, half}) {
                for (int step = 0; step < length_mm; ++step) {
                    PlanePoint const aside = (in_time ? 0 : side * wires.pitch()) * wires.normal();
                    depos.push_back(
                        rig.depo(point + aside + step * wires.direction(), depth, tick + (in_time ? side : 0), 5000));
                }
            }
            middles.push_back({wires.coordinate(point), tick - 0.5});
        });
        PlaneImages const images = std::move(rig.run(depos)[plane]);
        for (int pair = 0; pair < std::ssize(middles); ++pair) {
            int const distance = pair % Dips::distances;
            dips.found.add(images.found, middles[pair], apart, distance, samples_apart(distance) / 2);
            dips.truth.add(images.truth, middles[pair], apart, distance, samples_apart(distance) / 2);
        }
    }
    double const sample_length = in_time ? rig.tick_length() : wires.pitch();
    return {samples_apart(dips.found.separation()) * sample_length,
            samples_apart(dips.truth.separation()) * sample_length};
}

} // namespace wirespeed::validation
