#include "network/torchscript/reader.hpp"

#include "core/limits.hpp"
#include "io/archive.hpp"
#include "network/torchscript/interpreter.hpp"
#include "network/torchscript/pickle.hpp"

#include <algorithm>
#include <cstdlib>

namespace wirespeed::torchscript {
namespace {

class Contents {
  public:
    explicit Contents(Members const& members) : members_(members) {}

    bool has(std::string const& name) const { return members_.contains(name); }

    Buffer load(std::string const& name) const
    {
        if (!has(name)) {
            refuse("it is not a TorchScript file: it has no member \"{}\"", name);
        }
        if (members_.at(name).size > most_document_bytes) {
            refuse("member \"{}\" is larger than the limit of {} MiB", name, most_document_bytes >> 20U);
        }
        return in_context(fmt::format("member \"{}\"", name), members_.at(name).load);
    }

    std::string text(std::string const& name) const { return std::string(as_text(load(name).bytes())); }

    Pickle unpickled(std::string const& stem) const
    {
        Buffer const pickle = load(stem + ".pkl");
        return in_context(fmt::format("member \"{}.pkl\"", stem), [&] {
            return Pickle(pickle.bytes(), [&](std::string const& key) { return load(stem + "/" + key); });
        });
    }

    std::map<std::string, Statement> code() const
    {
        std::map<std::string, Statement> files;
        for (auto const& [name, member] : members_) {
            if (name.starts_with("code/") && name.ends_with(".py")) {
                std::string dotted = name.substr(5, name.size() - 8);
                std::ranges::replace(dotted, '/', '.');
                files[dotted] = split_source(text(name));
            }
        }
        return files;
    }

  private:
    Members const& members_;
};

/// Division changed its meaning in version 4. A file that divides says so; one that does not may still say 3.
bool has_truncating_division(Contents const& contents)
{
    std::string const member = contents.has("version") ? "version" : ".data/version";
    return std::strtol(contents.text(member).c_str(), nullptr, 10) < 4;
}

} // namespace

Members list_members(std::filesystem::path const& path)
{
    Members members;
    std::unique_ptr<ArchiveReader> const archive = open_archive(path);
    while (std::optional<Member> member = archive->next()) {
        members.emplace(member->name.substr(member->name.find('/') + 1), std::move(*member));
    }
    return members;
}

Graph read_graph(Members const& members, int input_channels)
{
    Contents const contents(members);
    if (contents.has("model.json")) {
        refuse("it was saved by PyTorch 1.2 or older; load it with torch.jit.load in PyTorch 1.4, and save it again");
    }
    Script script{.files = contents.code()};
    if (script.files.empty() && contents.has("data.pkl")) {
        refuse("it is a checkpoint, with weights but no graph; export the model with torch.jit.trace");
    }
    Pickle const module = contents.unpickled("data");
    Pickle const constants = contents.unpickled("constants");
    script.constants = constants.root().list();
    script.truncating_division = has_truncating_division(contents);

    Recorder recorder(input_channels);
    return recorder.finish(run_forward(script, module.root(), Recorder::input(), recorder));
}

} // namespace wirespeed::torchscript
