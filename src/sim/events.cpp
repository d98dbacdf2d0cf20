#include "sim/events.hpp"

#include "core/check.hpp"
#include "core/units.hpp"
#include "sim/particles.hpp"

#include <algorithm>

namespace wirespeed::sim {
namespace {

/// Fills one volume. Its numbers are drawn in statements or in braces, since arguments have no fixed order.
class Generator {
  public:
    Generator(Simulator const& simulator, Volume const& volume, Random& random)
        : simulator_(simulator), volume_(volume), random_(random), particles_(volume, random)
    {
    }

    std::vector<Depo> generate(EventKind kind, double occupancy) &&
    {
        struct Ingredient {
            EventKind kind;
            void (Generator::*add)();
            double alone; ///< how many there are on average in an event of this kind
            double mixed;
        };
        double const frames = duration() / (3 * units::ms);
        for (Ingredient const& each : {Ingredient{EventKind::cosmics, &Generator::add_cosmic, 20, 14},
                                       Ingredient{EventKind::shower, &Generator::add_shower, 2, 0.7},
                                       Ingredient{EventKind::neutrino, &Generator::add_neutrino, 2, 0.7},
                                       Ingredient{EventKind::steep, &Generator::add_steep, 10, 1},
                                       Ingredient{EventKind::isochronous, &Generator::add_isochronous, 10, 1},
                                       Ingredient{EventKind::small, &Generator::add_small, 300, 60},
                                       Ingredient{EventKind::straight, &Generator::add_straight, 60, 0}}) {
            int count =
                kind == EventKind::mixed && each.mixed > 0 ? random_.poisson(each.mixed * occupancy * frames) : 0;
            if (kind == each.kind) {
                count = std::max(random_.poisson(each.alone * occupancy * frames), 1);
            }
            for (; count > 0; --count) {
                (this->*each.add)();
            }
        }
        return std::move(particles_).depos();
    }

  private:
    double duration() const { return simulator_.readout().ticks * simulator_.info().tick_ns; }

    /// Anywhere in the volume, at a time such that charge from there reaches the wires during the readout.
    Vector any_place()
    {
        Vector const place{random_.uniform(volume_.bounds.cut_x, volume_.bounds.cathode_x),
                           random_.uniform(volume_.low.y, volume_.high.y),
                           random_.uniform(volume_.low.z, volume_.high.z)};
        double const arrival = simulator_.readout().start_time + random_.uniform(0, duration());
        particles_.set_time(arrival - simulator_.transit_time() -
                            volume_.depth(place.x) / simulator_.settings().drift_speed);
        return place;
    }

    WirePlane const& any_plane()
    {
        return simulator_.anode().wires.faces[volume_.areas.front().face][random_.bits() % plane_count];
    }

    /// From where its line enters the volume, or from `lead` mm before `through` if that is nearer.
    void add_track(Ray through, double lead)
    {
        constexpr double stride = 2 * units::mm;
        for (; lead > 0; lead -= stride) {
            Vector const earlier = through.position + -stride * through.direction;
            if (!volume_.contains(earlier.x, {earlier.z, earlier.y})) {
                break;
            }
            through.position = earlier;
        }
        double const range = random_.log_uniform(1.5 * units::m, 300 * units::m);
        Vector const end = particles_.muon(through, range).position;
        particles_.electron({end, particles_.any_direction()},
                            53 * std::cbrt(random_.uniform())); // if it stopped inside
    }

    void add_cosmic()
    {
        double const down = std::cbrt(random_.uniform()); // the flux goes as the zenith angle's squared cosine
        double const aside = std::sqrt(1 - down * down);
        double const azimuth = random_.angle();
        Vector direction{aside * std::cos(azimuth), -down, aside * std::sin(azimuth)};
        if (simulator_.settings().drifts_vertically) {
            std::swap(direction.x, direction.y);
        }
        add_track({any_place(), direction}, HUGE_VAL);
    }

    void add_steep()
    {
        WirePlane const& plane = any_plane();
        double const widest = random_.chance(0.5) ? 15 : 3; // the last few degrees are the hardest
        double const from_drift = random_.uniform(-widest, widest) * units::degree;
        double const from_wire = random_.uniform(25, 155) * units::degree;
        PlanePoint const sideways =
            std::cos(from_wire) * plane.direction() + std::sin(from_wire) * std::sin(from_drift) * plane.normal();
        Ray const ray{any_place(), {std::sin(from_wire) * std::cos(from_drift), sideways.y, sideways.z}};
        if (random_.chance(0.4)) {
            add_track(ray, 1 * units::m);
            return;
        }
        // An induction plane sees little of a steep track but its unevenness, so a smooth one is the hardest.
        double const length = random_.uniform(0.2, 2.5) * units::m;
        particles_.bare_track({ray.position + -length / 2 * ray.direction, ray.direction}, length, random_.uniform());
    }

    void add_isochronous()
    {
        double const tilt = random_.normal() * units::degree;
        double const azimuth = random_.angle();
        add_track(
            {any_place(), {std::sin(tilt), std::cos(tilt) * std::cos(azimuth), std::cos(tilt) * std::sin(azimuth)}},
            1 * units::m);
    }

    /// A short track with no delta rays, roughly across the wires of one plane: the least charge that a wire gets.
    void add_straight()
    {
        WirePlane const& plane = any_plane();
        double const dip = random_.uniform(-70, 70) * units::degree;
        double const skew = random_.uniform(-30, 30) * units::degree;
        PlanePoint const sideways =
            std::cos(dip) * (std::cos(skew) * plane.normal() + std::sin(skew) * plane.direction());
        particles_.bare_track({any_place(), {std::sin(dip), sideways.y, sideways.z}}, 400 * units::mm, 1);
    }

    void add_shower()
    {
        Ray const start{any_place(), particles_.any_direction()};
        particles_.electron(start, random_.log_uniform(100, 3000));
    }

    void add_neutrino()
    {
        Vector const vertex = any_place();
        Vector const beam = random_.chance(0.6) ? Vector{0, 0, 1} : particles_.any_direction();
        auto const forward = [&](double spread) { return Ray{vertex, particles_.scattered(beam, spread)}; };
        auto const emit = [&](double mean_count, double spread, auto follow, double least, double most) {
            for (int count = random_.poisson(mean_count); count > 0; --count) {
                Ray const ray = forward(spread);
                (particles_.*follow)(ray, random_.log_uniform(least, most));
            }
        };
        emit(0.7, 0.3, &Particles::muon, 300, 20000);
        emit(0.3, 0.3, &Particles::electron, 200, 3000);
        emit(2.5, 1.5, &Particles::proton, 2, 600);
        emit(1.0, 0.8, &Particles::muon, 30, 1500); // pions
        emit(1.0, 0.8, &Particles::photon, 30, 800);
        emit(8.0, 10, &Particles::photon, 0.5, 6); // from nuclei that neutrons have hit
    }

    void add_small()
    {
        Vector const place = any_place();
        if (random_.chance(0.7)) {
            particles_.point(place, random_.log_uniform(3000, 50000));
        } else {
            Ray const start{place, particles_.any_direction()};
            particles_.electron(start, random_.log_uniform(0.3, 10));
        }
    }

    Simulator const& simulator_;
    Volume const& volume_;
    Random& random_;
    Particles particles_;
};

} // namespace

std::map<std::string, EventKind> const& event_kinds()
{
    static std::map<std::string, EventKind> const kinds = {
        {"mixed", EventKind::mixed},       {"cosmics", EventKind::cosmics}, {"shower", EventKind::shower},
        {"neutrino", EventKind::neutrino}, {"steep", EventKind::steep},     {"isochronous", EventKind::isochronous},
        {"small", EventKind::small},       {"noise", EventKind::noise},     {"straight", EventKind::straight}};
    return kinds;
}

std::vector<Depo> generate_event(Simulator const& simulator, EventKind kind, double occupancy, std::uint64_t seed,
                                 int event)
{
    if (simulator.volumes().empty() && kind != EventKind::noise) {
        refuse("anode {} has no volume of argon in front of it", simulator.anode().ident());
    }
    Random random(seed, {event, -1, simulator.anode().ident()});
    std::vector<Depo> depos;
    for (Volume const& volume : simulator.volumes()) {
        std::ranges::copy(Generator(simulator, volume, random).generate(kind, occupancy), std::back_inserter(depos));
    }
    return depos;
}

} // namespace wirespeed::sim
