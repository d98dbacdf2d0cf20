#include "workflows/farm/task.hpp"

#include "io/data_file.hpp"
#include "io/file.hpp"

namespace wirespeed {

constexpr int task_version = 2;

void write_task(std::filesystem::path const& path, FarmTask const& task)
{
    report::Json json = {{"version", task_version}, {"arguments", task.arguments}, {"inputs", task.inputs},
                         {"output", task.output},   {"folder", task.folder},       {"workflows", task.workflows},
                         {"threads", task.threads}, {"shipped", task.is_shipped}};
    json.update(to_json(task.recipe));
    write_file(path, report::to_text(json, 1) + "\n");
}

FarmTask read_task(std::filesystem::path const& path)
{
    return in_context(path.string(), [&] {
        Setting const root = Setting::from_json(read_text(path));
        root["version"].integer(1, task_version);
        return FarmTask{.recipe = read_recipe(root),
                        .arguments = texts_of(root, "arguments"),
                        .inputs = texts_of(root, "inputs"),
                        .output = root["output"].text(),
                        .folder = text_of(root, "folder"),
                        .workflows = root["workflows"].integer(1, 1000),
                        .threads = root.has("threads") ? root["threads"].integer(0, 1 << 20) : 0,
                        .is_shipped = root["shipped"].flag()};
    });
}

} // namespace wirespeed
