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

std::string to_text(nlohmann::json const& record, int indent)
{
    return record.dump(indent, ' ', false, nlohmann::json::error_handler_t::replace);
}

} // namespace wirespeed
