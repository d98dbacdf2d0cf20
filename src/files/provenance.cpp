#include "files/provenance.hpp"

#include "core/check.hpp"
#include "io/file.hpp"

namespace wirespeed {
namespace fs = std::filesystem;

using nlohmann::json;

fs::path provenance_path(fs::path const& frames)
{
    return frames.string() + ".json";
}

json read_provenance(fs::path const& frames)
{
    try {
        json record = json::parse(read_text(provenance_path(frames)), nullptr, false);
        return record.contains("data_files") ? record : json();
    } catch (InputError const&) {
        return {};
    }
}

Description description_for(std::vector<fs::path> const& frame_files, std::string const& name)
{
    for (fs::path const& frames : name.empty() ? frame_files : std::vector<fs::path>()) {
        if (json const record = read_provenance(frames); record.contains("detector")) {
            return parse_description(Setting::from_json(record["detector"].dump()), provenance_path(frames));
        }
    }
    return read_description(name.empty() ? "pdhd" : name);
}

} // namespace wirespeed
