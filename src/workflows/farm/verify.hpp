#pragma once

#include "files/remote_file.hpp"
#include "workflows/farm/recipe.hpp"

#include <mutex>
#include <set>

namespace wirespeed {

/// Asks servers about files, from any thread. One that fails is named in a warning, and left alone from then on.
class Servers {
  public:
    struct Answer {
        bool has_answered = false;
        std::optional<RemoteFile> file;
    };

    Answer stat(std::string const& url, bool with_checksum);

  private:
    std::mutex mutex_;
    std::set<std::string> silent_;
};

/// What a campaign's folder holds for one input.
struct ResultCheck {
    enum class Kind {
        absent,
        whole,
        partial,  ///< right, but frames were skipped
        uncopied, ///< right, but still to be copied to its server
        damaged,  ///< not as it was written
        outdated, ///< of other content than the input has
        other_settings,
    };

    Kind kind = Kind::absent;
    std::string cause;
    std::string made_from;       ///< the input, as the provenance names it
    bool has_seen_input = false; ///< or else it is gone, or on a server that was not asked
};

struct CheckOptions {
    Servers* servers = nullptr; ///< without them, files at URLs are taken to be as the provenance says
    bool reads_result = true;
};

/// Holds a result and its input to the provenance.
ResultCheck check_result(std::filesystem::path const& results, Recipe const& recipe, std::string const& input,
                         CheckOptions const& options = {});

/// A hash of the recipe, and of the sizes and times of the input, the result and the provenance. While it stays the
/// same, a result that was whole need not be read again. It is empty if there is no provenance.
std::string seal_of(std::filesystem::path const& results, Recipe const& recipe, std::string const& input);

} // namespace wirespeed
