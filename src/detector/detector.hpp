#pragma once

#include "detector/description.hpp"
#include "detector/field_response.hpp"
#include "detector/noise_spectra.hpp"
#include "detector/rows.hpp"
#include "detector/wires.hpp"
#include "io/data_file.hpp"
#include "io/raw/channel_map.hpp"

#include <list>
#include <mutex>
#include <unordered_map>
#include <vector>

namespace wirespeed {

struct Anode {
    AnodeWires wires;
    PerPlane<PlaneRows> planes;

    int ident() const { return wires.ident; }
    int rows() const { return planes.back().first_row + planes.back().rows(); }

    /// Of all three planes, in row order.
    std::vector<std::int32_t> channels() const;
    /// For each row of a plane: the length of all its wires together, in mm.
    std::vector<double> conductor_lengths(int plane) const;
};

/// A description with its data files. Thread-safe.
class Detector {
  public:
    struct ChannelPlace {
        int anode; ///< a position in `anodes()`
        int plane;
        int row; ///< of the anode
    };

    enum class Needs { wires, responses };

    /// Reads the wires, and checks that any responses needed are there. A file is sought as by `find_data_file`, but
    /// first beside the description.
    explicit Detector(Description description, Needs needs = Needs::responses);

    Description const& description() const { return description_; }
    std::vector<Anode> const& anodes() const { return anodes_; }

    /// Refuses an ident that the detector does not have.
    Anode const& anode(int ident) const;

    /// Refuses a channel that the detector does not have.
    ChannelPlace locate(int channel) const;
    /// The ident of a channel's anode.
    int ident_of(int channel) const { return anodes_[locate(channel).anode].ident(); }

    /// Read or computed when it is first asked for.
    FieldResponse const& field_response(int ident) const;

    PerPlane<std::vector<NoiseSpectrum>> noise_spectra(std::string const& name) const;

    /// The wires, the responses that are needed, and any other data file that has been read.
    std::vector<FileIdentity> files() const;

  private:
    void add_anodes();
    void read_electronics();
    void index_channels(int position);
    /// Adds it to `files()`. The mutex must be held.
    FileIdentity identify(std::string const& name) const;

    Description description_;
    std::vector<Anode> anodes_;
    std::unordered_map<int, ChannelPlace> places_;

    mutable std::mutex mutex_;
    mutable std::list<std::pair<decltype(AnodeDescription::field_response), FieldResponse>> responses_;
    mutable std::vector<FileIdentity> files_;
};

/// Reads the map that a description names, which is sought like its other files. Null if it names none.
std::shared_ptr<raw::ChannelMap const> channel_map_of(Description const& description);

} // namespace wirespeed
