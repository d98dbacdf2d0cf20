#include "files/provenance.hpp"

#include "core/check.hpp"
#include "files/checksum.hpp"
#include "files/raw/record_file.hpp"
#include "io/file.hpp"

#include <set>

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

json job_identity(json const& provenance, FileJob const& job, std::span<fs::path const> inputs)
{
    json identity = chain_settings(provenance);
    identity.update({{"anode", provenance["anode"]},
                     {"--tag", job.tag},
                     {"--out-tag", job.format.tags},
                     {"--sparse", job.format.is_sparse},
                     {"--renumber", job.renumber},
                     {"--continuous", job.continuous},
                     {"channel map", job.channel_map ? job.channel_map->file.sha256 : ""}});
    for (fs::path const& input : inputs) {
        std::error_code ignored;
        identity[inputs_key].push_back({input.filename().string(), fs::file_size(input, ignored)});
    }
    for (auto const& [key, value] : identity.items()) {
        value = sha256(bytes_of(to_text(value))).substr(0, 16);
    }
    return identity;
}

std::string input_hash(fs::path const& input, int version)
{
    // Of each sample of a large raw file. Hashing more would take longer than processing the file on a GPU.
    constexpr std::uint64_t raw_sample_bytes = 8U << 10U;
    bool const is_raw = version >= 2 && in_context(input.string(), [&] { return raw::is_hdf5(input); });
    return (is_raw ? sampled_hash(input, raw_sample_bytes) : sampled_hash(input)).substr(0, 16);
}

bool is_hashed_whole(fs::path const& input)
{
    InputFile const file(input);
    return file.size() <= 64U << 20U || as_text(file.read(0, 2).bytes()) == "PK";
}

json describe_output(fs::path const& result)
{
    return {{"checksum", checksum_of(result)}, {"bytes", fs::file_size(result)}};
}

json describe(RemoteFile const& file)
{
    return {{"url", file.url},
            {"bytes", file.bytes},
            {"modified_unix_s", file.modified_unix_s},
            {"checksum", file.checksum}};
}

std::optional<std::string> damage_of(fs::path const& result, json const& provenance)
{
    try {
        std::uint64_t const bytes = InputFile(result).size();
        if (auto const output = provenance.find("output"); output != provenance.end()) {
            if (std::uint64_t const written = output->at("bytes"); bytes != written) {
                return fmt::format("it has {} bytes, but was written with {}", bytes, written);
            }
            bool const is_same = has_checksum(result, output->at("checksum").get<std::string>());
            return is_same ? std::nullopt : std::optional("its checksum has changed since it was written");
        }
        // The first release kept no checksum.
        std::unique_ptr<ArchiveReader> const archive = open_archive(result);
        std::set<std::string> frames;
        while (std::optional<Member> const member = archive->next()) {
            member->load();
            frames.insert(member->name.substr(member->name.rfind('_') + 1));
        }
        if (std::size_t const written = provenance.at("frames"); frames.size() != written) {
            return fmt::format("it has {} of its {} frames", frames.size(), written);
        }
        return std::nullopt;
    } catch (InputError const& error) {
        return error.what();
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
