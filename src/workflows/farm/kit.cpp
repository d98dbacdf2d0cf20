#include "workflows/farm/kit.hpp"

#include "core/check.hpp"
#include "core/installation.hpp"
#include "detector/detector.hpp"
#include "files/provenance.hpp"
#include "files/raw/inputs.hpp"
#include "files/remote/url.hpp"
#include "io/archive.hpp"
#include "io/file.hpp"
#include "node/child.hpp"

#include <dlfcn.h>
#include <fmt/ranges.h>
#include <link.h>

#include <regex>

namespace wirespeed {
namespace {

namespace fs = std::filesystem;

/// Whether a description's `text` is how it names `file`.
bool names(std::string const& text, fs::path const& file, fs::path const& description)
{
    std::error_code ignored;
    return fs::path(text).filename() == file.filename() &&
           (file.string().ends_with(text) || fs::equivalent(description.parent_path() / text, file, ignored));
}

void rename_in(report::Json& value, FileIdentity const& file, fs::path const& description, std::string const& name)
{
    if (value.is_string() && names(value, file.path, description)) {
        value = name;
    } else if (value.is_structured()) {
        std::ranges::for_each(value, [&](report::Json& part) { rename_in(part, file, description, name); });
    }
}

std::vector<fs::path> loaded_libraries()
{
    std::vector<fs::path> paths;
    auto const add = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
        static std::regex const nodes_own(
            R"((ld-linux.*|lib(c|m|dl|rt|pthread|resolv|gcc_s|stdc\+\+|cuda|cudnn.*|cufft|nv.*))\.so.*)");
        fs::path const path = library->dlpi_name;
        std::error_code ignored;
        bool const is_bundled = fs::equivalent(path.parent_path(), module_folder().parent_path(), ignored);
        if (path.has_parent_path() && path.filename().string().starts_with("lib") &&
            (is_bundled || !std::regex_match(path.filename().string(), nodes_own))) {
            static_cast<std::vector<fs::path>*>(list)->push_back(path);
        }
        return 0;
    };
    dl_iterate_phdr(add, &paths);
    return paths;
}

/// XRootD's client is loaded if the job has such URLs. It would load these only once a server asks for credentials.
void load_xrootd_plug_ins()
{
    std::regex const plug_in(R"(libXrd(Sec(|Prot|gsi|krb5|sss|unix|ztn)|Cryptossl)-\d+\.so)");
    for (fs::path const& library : loaded_libraries()) {
        if (!library.filename().string().starts_with("libXrdCl.so")) {
            continue;
        }
        for (fs::directory_entry const& entry : fs::directory_iterator(library.parent_path())) {
            if (std::regex_match(entry.path().filename().string(), plug_in)) {
                dlopen(entry.path().c_str(), RTLD_LAZY | RTLD_LOCAL);
            }
        }
    }
}

/// An input that is out of reach counts as raw data, unless it is named like a frame file.
std::shared_ptr<raw::ChannelMap const> channel_map_for(FileJob const& files, Description const& description)
{
    std::vector<fs::path> in_doubt;
    for (fs::path const& input : files.inputs) {
        if (!container_ending(remote::file_name_of(input.native())).empty()) {
            continue;
        }
        if (std::error_code ignored; fs::is_regular_file(input, ignored)) {
            in_doubt.push_back(input);
        } else if (!files.channel_map && !description.channel_map.empty()) {
            return channel_map_of(description);
        }
    }
    return raw::channel_map_for(in_doubt, files.channel_map, description);
}

/// A job reads the description under new names. The same command by hand gives a result that is as good.
std::map<std::string, std::vector<std::string>> accepted_settings(nlohmann::json provenance, FileJob const& files,
                                                                  std::string const& renamed)
{
    std::map<std::string, std::vector<std::string>> settings;
    nlohmann::json const by_hand = job_identity(provenance, files, {});
    for (auto const& [key, value] : by_hand.items()) {
        settings[key] = {value};
    }
    provenance["detector"] = nlohmann::json::parse(renamed);
    FileJob unmapped;
    nlohmann::json const in_job = job_identity(provenance, unmapped, {});
    settings["detector description"].push_back(in_job["detector description"]);
    settings["channel map"].push_back(in_job["channel map"]); // frame files need none
    if (!files.channel_map) {
        settings.erase("channel map");
    }
    return settings;
}

} // namespace

JobData::JobData(SubmitJob const& job) : job_(job), recipe_{.copy_to = job.copy_to}
{
    job.command.empty() ? take_chain() : take_command();
}

void JobData::take_command()
{
    recipe_.command = job_.command;
    recipe_.result_pattern = job_.result_pattern;
    recipe_.identity = sha256(bytes_of(node::shell_line(job_.command) + " > " + job_.result_pattern));
    recipe_.settings["command"] = {recipe_.identity};
    for (fs::path const& file : job_.shipped_files) {
        if (!files_.emplace(file.filename(), identify_file(file)).second) {
            refuse("{}: another file of that name is shipped too", file.string());
        }
    }
}

void JobData::take_chain()
{
    SubmitJob const& job = job_;
    Options here = job.options;
    here.device = "cpu";
    here.tuned_for.clear();
    Processor const processor(here);
    Description const& description = processor.detector().description();
    report::Json json = report::Json::parse(description.json);
    for (FileIdentity const& file : processor.detector().files()) {
        std::string const name = fmt::format("{:.12}{}", file.sha256, file.path.extension().string());
        rename_in(json, file, description.path, name);
        files_[name] = file;
    }
    json.erase("channel_map"); // it goes by the option, and only with raw data
    description_ = report::to_text(json, 1);
    nlohmann::json const provenance = nlohmann::json::parse(processor.provenance());
    if (fs::path const& model = job.options.model; !model.empty()) {
        files_["model"] = identify_file(model);
        nlohmann::json const weights = provenance.value("/model/weight_files"_json_pointer, nlohmann::json::object());
        for (auto const& [name, file] : weights.items()) {
            if (!files_.emplace(name, FileIdentity{model.parent_path() / name, file["sha256"]}).second) {
                refuse("{}: its weights cannot be shipped under the name \"{}\"", model.string(), name);
            }
        }
        if (fs::path const conventions = model.string() + ".json"; fs::exists(conventions)) {
            files_["model.json"] = identify_file(conventions);
        }
    }
    FileJob files = job.files;
    files.channel_map = channel_map_for(job.files, description);
    recipe_.identity = chain_identity(); // before the map, which only some inputs need
    recipe_.settings = accepted_settings(provenance, files, description_);
    if (files.channel_map) {
        files_["channel-map.txt"] = files.channel_map->file;
    }
}

// The first release counted the channel map in.
bool JobData::agrees_with(Recipe const& earlier) const
{
    return earlier.identity == recipe_.identity || (job_.command.empty() && earlier.identity == chain_identity());
}

std::string JobData::chain_identity() const
{
    std::string all = fmt::format("{} {} {}", version(), description_, fmt::join(physics_arguments({}), " "));
    for (auto const& [name, file] : files_) {
        all += file.sha256;
    }
    return sha256(bytes_of(all));
}

void JobData::write(fs::path const& folder) const
{
    fs::create_directories(folder);
    if (!description_.empty()) {
        write_file(folder / "detector.json", description_);
    }
    for (auto const& [name, file] : files_) {
        fs::create_directories((folder / name).parent_path());
        write_file(folder / name, as_text(read_file(file.path).bytes()));
    }
}

std::vector<std::string> JobData::physics_arguments(fs::path const& folder) const
{
    Options const& options = job_.options;
    std::vector<std::string> words = {"--detector=" + (folder / "detector.json").string(), "--preset=" + options.preset,
                                      fmt::format("--out-tag={}", fmt::join(job_.files.format.tags, ","))};
    auto const add_if = [&](bool is_given, std::string const& word) {
        words.insert(words.end(), is_given ? 1 : 0, word);
    };
    add_if(options.anode.has_value(), fmt::format("--anode={}", options.anode.value_or(0)));
    add_if(files_.contains("model"), "--model=" + (folder / "model").string());
    add_if(files_.contains("channel-map.txt"), "--channel-map=" + (folder / "channel-map.txt").string());
    add_if(options.precision == Precision::fp32, "--precision=fp32");
    add_if(options.wiener, "--wiener");
    add_if(!job_.files.tag.empty(), "--tag=" + job_.files.tag);
    add_if(job_.files.format.is_sparse, "--sparse");
    return words;
}

std::vector<std::string> JobData::arguments(fs::path const& folder) const
{
    GpuSettings const& gpu = job_.options.gpu;
    std::vector<std::string> words = physics_arguments(folder);
    words.insert(words.end(), {"--device=" + job_.options.device, fmt::format("--streams={}", gpu.streams),
                               fmt::format("--copy-streams={}", gpu.copy_streams),
                               fmt::format("--frames-in-flight={}", gpu.frames_in_flight)});
    if (gpu.memory_bytes) {
        words.push_back(fmt::format("--gpu-memory={}", *gpu.memory_bytes));
    }
    if (job_.files.keep_going) {
        words.emplace_back("--keep-going");
    }
    return words;
}

void write_kit(fs::path const& tarball, fs::path const& data)
{
    load_xrootd_plug_ins();
    std::map<fs::path, fs::path> members = {{"bin/wirespeed", program_path()}};
    for (fs::path const& library : loaded_libraries()) {
        members["lib" / library.filename()] = library;
    }
    for (auto const& [place, folder] : {std::pair<fs::path, fs::path>("lib/wirespeed", module_folder()),
                                        {"share/wirespeed", share_folder()},
                                        {"data", data}}) {
        std::error_code absent;
        for (fs::directory_entry const& entry :
             fs::recursive_directory_iterator(folder, fs::directory_options::follow_directory_symlink, absent)) {
            if (entry.is_regular_file()) {
                members[place / entry.path().lexically_relative(folder)] = entry.path();
            }
        }
    }
    std::unique_ptr<ArchiveWriter> const archive = create_archive(tarball);
    for (auto const& [name, source] : members) {
        InputFile const file(source);
        archive->append(archive->pack(name, file.read(0, file.size())));
    }
    archive->commit();
}

} // namespace wirespeed
