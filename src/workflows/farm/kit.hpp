#pragma once

#include "io/data_file.hpp"
#include "workflows/farm/submit_job.hpp"

namespace wirespeed {

/// All that jobs read besides their inputs, fixed at the time of submission, and the arguments that name it.
class JobData {
  public:
    /// Refuses a detector, a preset or a model that the jobs would refuse.
    explicit JobData(SubmitJob const& job);

    Recipe const& recipe() const { return recipe_; }

    /// Whether an earlier submission's results are the same as this one's would be.
    bool agrees_with(Recipe const& earlier) const;

    /// Copies it into a new folder.
    void write(std::filesystem::path const& folder) const;

    /// For `process`, but for the inputs, the output and the threads.
    /// \param folder  where the job finds what `write` has written
    std::vector<std::string> arguments(std::filesystem::path const& folder) const;

  private:
    void take_chain();
    void take_command();
    std::string chain_identity() const;
    std::vector<std::string> physics_arguments(std::filesystem::path const& folder) const;

    SubmitJob const& job_;
    Recipe recipe_;
    std::string description_;                   ///< JSON, which names the copies
    std::map<std::string, FileIdentity> files_; ///< by their new names
};

/// Packs this installation, with the libraries that it has loaded, and `data` as its folder "data". The node supplies
/// glibc, libstdc++ and NVIDIA's libraries.
void write_kit(std::filesystem::path const& tarball, std::filesystem::path const& data);

} // namespace wirespeed
