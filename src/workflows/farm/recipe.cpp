#include "workflows/farm/recipe.hpp"

#include "files/outputs.hpp"
#include "files/remote/url.hpp"
#include "node/child.hpp"

namespace wirespeed {

std::string Recipe::result_name(std::string const& input) const
{
    if (command.empty()) {
        return output_name(input);
    }
    std::filesystem::path const name = input.empty() ? "run" : remote::file_name_of(input);
    return node::filled({result_pattern}, {{"name", name}, {"stem", name.stem()}}).front();
}

// Another program may write a NAME.json of its own.
std::string Recipe::provenance_name(std::string const& input) const
{
    return result_name(input) + (command.empty() ? ".json" : ".job.json");
}

report::Json to_json(Recipe const& recipe)
{
    return {{"identity", recipe.identity},
            {"settings", recipe.settings},
            {"command", recipe.command},
            {"result", recipe.result_pattern},
            {"copy_to", recipe.copy_to}};
}

Recipe read_recipe(Setting const& root)
{
    Recipe recipe{.identity = text_of(root, "identity"),
                  .command = texts_of(root, "command"),
                  .result_pattern = text_of(root, "result"),
                  .copy_to = text_of(root, "copy_to")};
    for (std::string const& key : root.has("settings") ? root["settings"].keys() : std::vector<std::string>()) {
        recipe.settings[key] = texts_of(root["settings"], key);
    }
    return recipe;
}

std::vector<std::string> texts_of(Setting const& root, std::string const& key)
{
    std::vector<std::string> texts;
    std::ranges::transform(root.items_of(key), std::back_inserter(texts), &Setting::text);
    return texts;
}

std::string text_of(Setting const& root, std::string const& key)
{
    return root.has(key) ? root[key].text() : "";
}

} // namespace wirespeed
