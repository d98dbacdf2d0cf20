#include "engine/provenance.hpp"

#include "core/installation.hpp"

#include <filesystem>

namespace wirespeed {

nlohmann::json describe(FileIdentity const& file)
{
    return {{"path", std::filesystem::absolute(file.path).lexically_normal().string()}, {"sha256", file.sha256}};
}

nlohmann::json describe(Detector const& detector)
{
    auto files = nlohmann::json::array();
    for (FileIdentity const& file : detector.files()) {
        files.push_back(describe(file));
    }
    return {{"version", version()},
            {"detector", nlohmann::json::parse(detector.description().json)},
            {"data_files", files}};
}

nlohmann::json chain_settings(nlohmann::json const& provenance)
{
    nlohmann::json description = provenance["detector"];
    description.erase("channel_map"); // the map that is used counts, not the one that is named
    nlohmann::json settings = {{"detector description", sha256(bytes_of(description.dump()))}};
    for (char const* const key : {"version", "preset", "precision"}) {
        settings[key] = provenance[key];
    }
    if (provenance.contains("wiener")) {
        settings["--wiener"] = true;
    }
    if (nlohmann::json const& model = provenance["model"]; !model.is_null()) {
        settings["model"] = {model["sha256"], model.value("conventions", nlohmann::json())};
        for (nlohmann::json const& file : model.value("weight_files", nlohmann::json::object())) {
            settings["model"].push_back(file["sha256"]);
        }
    }
    for (nlohmann::json const& file : provenance["data_files"]) {
        settings["set of data files"].push_back(file["sha256"]);
    }
    return settings;
}

std::string to_text(nlohmann::json const& record, int indent)
{
    return record.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace wirespeed
