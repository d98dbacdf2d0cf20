#pragma once

#include "sim/drift.hpp"
#include "sim/random.hpp"

#include <vector>

namespace wirespeed::sim {

struct Vector {
    double x = 0;
    double y = 0;
    double z = 0;

    friend Vector operator+(Vector a, Vector b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
    friend Vector operator*(double factor, Vector a) { return {factor * a.x, factor * a.y, factor * a.z}; }
};

/// A place in mm, and a unit vector.
struct Ray {
    Vector position;
    Vector direction;
};

/// Follows particles through one volume of argon, and collects the electrons that they free. It is a caricature of
/// the real processes that gives their shapes and charge densities, and is no substitute for Geant4.
class Particles {
  public:
    Particles(Volume const& volume, Random& random) : volume_(volume), random_(random) {}

    /// When those that follow pass through, in ns.
    void set_time(double time) { time_ = time; }

    /// A muon or a pion, with scattering, fluctuations and delta rays. Returns its end.
    /// \param range  mm until it stops
    Ray muon(Ray ray, double range) { return heavy(ray, range, 105.7, 8); }
    Ray proton(Ray ray, double range) { return heavy(ray, range, 938.3, 17); }

    /// The least conspicuous track: straight, at minimum ionisation and without delta rays.
    /// \param fluctuation  scales that of the energy loss
    void bare_track(Ray ray, double length, double fluctuation);

    /// An electron of `energy` MeV, with the shower that it starts.
    void electron(Ray ray, double energy);
    void photon(Ray ray, double energy);

    void point(Vector position, double electrons);

    Vector any_direction();

    /// `direction`, turned by a Gaussian of `sigma` radians about each axis.
    Vector scattered(Vector direction, double sigma);

    std::vector<Depo> depos() && { return std::move(depos_); }

  private:
    /// \param stopping  dE/dx in MeV/cm, one centimetre before it stops
    Ray heavy(Ray ray, double range, double mass, double stopping);

    /// Moves one step, losing `loss` MeV/cm on average.
    void step(Ray& ray, double loss, double fluctuation = 1);

    bool is_inside(Vector position) const { return volume_.contains(position.x, {position.z, position.y}); }

    Volume const& volume_;
    Random& random_;
    double time_ = 0;
    std::vector<Depo> depos_;
};

} // namespace wirespeed::sim
