#pragma once

#include "core/grid.hpp"

#include <filesystem>
#include <span>
#include <vector>

namespace wirespeed {

/// A point or a direction in a wire plane, in mm: z is along the beam and y is up.
struct PlanePoint {
    double z = 0;
    double y = 0;

    friend PlanePoint operator+(PlanePoint a, PlanePoint b) { return {a.z + b.z, a.y + b.y}; }
    friend PlanePoint operator-(PlanePoint a, PlanePoint b) { return {a.z - b.z, a.y - b.y}; }
    friend PlanePoint operator*(double factor, PlanePoint a) { return {factor * a.z, factor * a.y}; }
    friend double dot(PlanePoint a, PlanePoint b) { return a.z * b.z + a.y * b.y; }
};

/// One straight piece of a conductor.
struct Wire {
    int channel = 0;
    int segment = 0; ///< counts the pieces of a wrapped conductor from the electronics
    double x = 0;    ///< mm along the drift
    PlanePoint tail;
    PlanePoint head;

    PlanePoint centre() const { return 0.5 * (tail + head); }
    double length() const;
};

/// The wires of one plane on one face, made exactly parallel and evenly spaced, and ordered across the plane.
class WirePlane {
  public:
    WirePlane() = default;

    /// \param wires  two or more, in any order
    explicit WirePlane(std::vector<Wire> wires);

    std::vector<Wire> const& wires() const { return wires_; }
    int size() const { return static_cast<int>(wires_.size()); }
    double x() const { return wires_.front().x; }
    double pitch() const { return pitch_; }
    PlanePoint direction() const { return direction_; } ///< unit vector along the wires
    PlanePoint normal() const { return normal_; }       ///< unit vector towards higher wire indices

    /// The position across the wires, in pitches: wire i lies at i.
    double coordinate(PlanePoint point) const { return dot(point - origin_, normal_) / pitch_; }

    /// A copy that is moved by `x` and `shift`, with `channels` added to each wire's.
    WirePlane moved(double x, PlanePoint shift, int channels) const;

    /// For the cache on disk.
    void serialize(auto& archive) { archive(wires_, origin_, direction_, normal_, pitch_); }

  private:
    std::vector<Wire> wires_;
    PlanePoint origin_;
    PlanePoint direction_;
    PlanePoint normal_;
    double pitch_ = 0;
};

using Face = PerPlane<WirePlane>;

struct AnodeWires {
    int ident = 0;
    std::vector<Face> faces; ///< of two that are back to back, the first looks towards +x

    /// Whether the faces lie in one plane and look the same way, like the two halves of a vertical-drift anode.
    bool has_faces_side_by_side() const;
};

/// An anode that is another one in a new place, with channels of its own.
struct AnodeCopy {
    int ident;
    int original; ///< its ident
    int first_channel;
    double shift_x; ///< mm
    PlanePoint shift;
};

AnodeWires copy_anode(std::span<AnodeWires const> originals, AnodeCopy const& copy);

/// Reads a Wire-Cell wires file.
std::vector<AnodeWires> read_wires(std::filesystem::path const& path);

} // namespace wirespeed
