#include "sim/particles.hpp"

#include "core/units.hpp"

#include <algorithm>

namespace wirespeed::sim {
namespace {

constexpr double step_length = 0.6 * units::mm;
constexpr double radiation_length = 140 * units::mm;
constexpr double least_loss = 1.9;            // MeV/cm, without the delta rays that are followed
constexpr double ionisation_energy = 23.6e-6; // MeV
constexpr double softest_delta = 0.5;         // MeV

/// The share of electrons that escape recombination at 500 V/cm, by ArgoNeuT's modified box model.
double survival(double loss)
{
    double const density = 0.305 * loss;
    return std::max(std::log(0.93 + density) / density, 0.0);
}

/// Highland's angle for one step, given momentum times velocity in MeV.
double scattering_angle(double momentum)
{
    return std::min(11 / momentum * std::sqrt(step_length / radiation_length), 1.0);
}

} // namespace

Ray Particles::heavy(Ray ray, double range, double mass, double stopping)
{
    for (; range > 0 && is_inside(ray.position); range -= step_length) {
        double const left = std::max(range, step_length / 2) / units::cm;
        double const energy = std::max(stopping * std::pow(left, 0.58) / 0.58, least_loss * left);
        step(ray, std::max(stopping * std::pow(left, -0.42), least_loss));
        ray.direction = scattered(ray.direction, scattering_angle(energy * (energy + 2 * mass) / (energy + mass)));

        // Delta rays fall as the square of their energy, from 0.1 MeV/cm.
        if (energy > mass / 2 && random_.chance(0.1 / softest_delta * step_length / units::cm)) {
            double const delta = std::min(softest_delta / random_.uniform(), energy / 10);
            electron({ray.position, scattered(ray.direction, 1 / std::sqrt(delta))}, delta);
        }
    }
    return ray;
}

void Particles::bare_track(Ray ray, double length, double fluctuation)
{
    for (; length > 0; length -= step_length) {
        step(ray, least_loss, fluctuation);
    }
}

void Particles::electron(Ray ray, double energy)
{
    constexpr double softest_photon = 0.3; // MeV
    constexpr double energy_per_step = least_loss * step_length / units::cm;
    for (; energy > 0 && is_inside(ray.position); energy -= energy_per_step) {
        step(ray, least_loss * (1 + 0.15 / std::max(energy, 0.1)));
        ray.direction = scattered(ray.direction, scattering_angle(energy + 0.3));
        if (energy > softest_photon &&
            random_.chance(std::log(energy / softest_photon) * step_length / radiation_length)) {
            double const radiated = random_.log_uniform(softest_photon, energy);
            photon({ray.position, scattered(ray.direction, 0.5 / energy)}, radiated);
            energy -= radiated;
        }
    }
}

void Particles::photon(Ray ray, double energy)
{
    constexpr double pair_energy = 12; // MeV; below it, Compton scattering is the likelier
    ray.position = ray.position + random_.exponential(9 * radiation_length / 7) * ray.direction;
    if (energy < 0.1 || !is_inside(ray.position)) {
        return;
    }
    double const taken = energy * random_.uniform();
    electron(ray, taken);
    if (energy > pair_energy) {
        electron(ray, energy - taken);
    } else {
        photon({ray.position, scattered(ray.direction, 1 / std::sqrt(1 + energy - taken))}, energy - taken);
    }
}

void Particles::point(Vector position, double electrons)
{
    depos_.push_back({time_, electrons, position.x, position.y, position.z});
}

Vector Particles::any_direction()
{
    return scattered({}, 1);
}

Vector Particles::scattered(Vector direction, double sigma)
{
    Vector const turned = direction + sigma * Vector{random_.normal(), random_.normal(), random_.normal()};
    return 1 / std::hypot(turned.x, turned.y, turned.z) * turned;
}

void Particles::step(Ray& ray, double loss, double fluctuation)
{
    // Moyal's approximation to Landau's distribution, less its mean. Its width grows more slowly than the loss.
    double const moyal = -std::log(square(random_.normal()) + 1e-12) - 1.27;
    double const drawn = loss + fluctuation * 0.16 * std::sqrt(loss) * moyal;
    point(ray.position + step_length / 2 * ray.direction,
          survival(loss) * drawn * step_length / units::cm / ionisation_energy);
    ray.position = ray.position + step_length * ray.direction;
}

} // namespace wirespeed::sim
