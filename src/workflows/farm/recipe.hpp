#pragma once

#include "io/settings.hpp"
#include "report/json.hpp"

#include <map>

namespace wirespeed {

/// What a campaign makes of each input. An input is an absolute path or a URL; an empty one is a command's only run.
struct Recipe {
    std::string identity; ///< a hash of all the settings that the results depend on

    /// For each key of a provenance's "job", the values that a right result may have.
    std::map<std::string, std::vector<std::string>> settings;

    std::vector<std::string> command; ///< another program's; empty for our own chain
    std::string result_pattern;       ///< a command's result, with {name} and {stem} of the input
    std::string copy_to;              ///< the URL of a folder, in which the results end up

    std::string result_name(std::string const& input) const;
    std::string provenance_name(std::string const& input) const;
};

/// Their keys stand among those of a larger document. The first release wrote only the identity, or none of them.
report::Json to_json(Recipe const& recipe);
Recipe read_recipe(Setting const& root);

/// The texts of a list; none if the key is absent.
std::vector<std::string> texts_of(Setting const& root, std::string const& key);

/// The text under a key; empty if it is absent.
std::string text_of(Setting const& root, std::string const& key);

} // namespace wirespeed
