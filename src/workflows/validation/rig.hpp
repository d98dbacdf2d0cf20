#pragma once

#include "engine/processor.hpp"
#include "sim/events.hpp"
#include "sim/particles.hpp"
#include "sim/score.hpp"

/// Studies of the chain's physics, on events whose truth is known.
namespace wirespeed::validation {

template <class T>
struct FoundAndTrue {
    T found;
    T truth;
};

/// One plane of the face under test, as [wire][tick]. The wires of one channel have the same row.
using PlaneImages = FoundAndTrue<Matrix<float>>;

/// Of a frame, beside that of the frame before it.
enum class Noise { fresh, same };

/// Simulates short frames in front of one face, and puts them through the chain.
class Rig {
  public:
    Rig(Options const& options, std::uint64_t seed);

    Processor const& processor() const { return processor_; }
    int ticks() const { return simulator_.readout().ticks; }
    sim::Random& random() { return random_; }

    WirePlane const& wires(int plane) const
    {
        return simulator_.anode().wires.faces[volume_.areas.front().face][plane];
    }
    /// mm drifted in one tick.
    double tick_length() const { return simulator_.settings().drift_speed * simulator_.info().tick_ns; }
    double greatest_depth() const { return volume_.depth(volume_.bounds.cathode_x); }
    /// Anywhere within `share` of the face's width and height, about its middle.
    PlanePoint any_point(double share);
    /// A depo `depth` mm behind the response plane, made at a time such that it reaches the wires at `tick`.
    Depo depo(PlanePoint point, double depth, double tick, double electrons) const;
    /// The steps of a minimum-ionising track with Landau fluctuations, along x from 0.
    std::vector<Depo> fluctuating_steps(double length);

    PerPlane<PlaneImages> run(std::span<Depo const> depos, Noise noise = Noise::fresh);
    /// The scores over some generated events.
    PerPlane<sim::Tally> score(sim::EventKind kind, int events);

  private:
    FoundAndTrue<Matrix<float>> frames_for(std::span<Depo const> depos);

    Processor processor_;
    sim::Simulator simulator_;
    sim::Volume const& volume_;
    std::uint64_t seed_;
    sim::Random random_;
    int events_ = 0;
};

} // namespace wirespeed::validation
