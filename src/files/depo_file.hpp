#pragma once

#include "io/archive.hpp"

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace wirespeed {

/// A point, or a Gaussian cloud, of ionisation electrons. Times are in ns and lengths in mm.
struct Depo {
    double time;
    double electrons;
    double x;
    double y;
    double z;
    double longitudinal_sigma = 0; ///< along the drift
    double transverse_sigma = 0;
};

struct DepoSet {
    int number;
    std::vector<Depo> depos;
};

/// Reads a Wire-Cell depo file, with its arrays either way round and its charges of either sign. Earlier generations
/// of a depo are left out. Every error names the file and the member.
class DepoReader {
  public:
    explicit DepoReader(std::filesystem::path const& path);

    std::optional<DepoSet> next();

  private:
    std::string file_name_;
    std::unique_ptr<ArchiveReader> archive_;
    std::map<int, Member> unpaired_;
    bool found_any_ = false;
};

} // namespace wirespeed
