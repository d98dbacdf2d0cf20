#include "fuzz/target.hpp"
#include "network/program.hpp"
#include "network/torchscript/reader.hpp"

namespace wirespeed::fuzz {
namespace {

/// With their members in memory.
std::vector<torchscript::Members> load_models()
{
    std::vector<torchscript::Members> models;
    for (std::string const name : {"resized-to-match", "toolkit-scripted", "paper-running", "frozen-pads"}) {
        for (auto& [key, member] :
             models.emplace_back(torchscript::list_members(WIRESPEED_MODELS_DIR "/" + name + ".ts"))) {
            member.load = [content = std::make_shared<Buffer>(member.load())] {
                return Buffer::copy_of(content->bytes());
            };
        }
    }
    return models;
}

} // namespace

// The input is a digit that picks a model, the name of one of its members on a line, and what replaces that member.
void parse(Bytes input)
{
    static std::vector<torchscript::Members> const models = load_models();
    std::string_view const text = as_text(input);
    std::size_t const line_end = text.find('\n', 1);
    if (line_end == std::string_view::npos) {
        return;
    }
    torchscript::Members members = models[static_cast<std::size_t>(input[0]) % models.size()];
    members[std::string(text.substr(1, line_end - 1))].load = [=] {
        return Buffer::copy_of(input.subspan(line_end + 1));
    };
    lower(torchscript::read_graph(members, 3).transposed(), {});
}

} // namespace wirespeed::fuzz
