#include "io/settings.hpp"

#include "io/data_file.hpp"
#include "io/file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

extern "C" {
#include <libjsonnet.h>
}

#include "core/limits.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace wirespeed {

using nlohmann::json;

namespace {

namespace fs = std::filesystem;

/// Jsonnet's parser would overflow its stack, and knows no byte-order mark.
std::string source_of(fs::path const& path)
{
    note_source(path);
    std::string source = read_text(path);
    for (int depth = 0; char const letter : source) {
        depth += static_cast<int>(letter == '(' || letter == '[' || letter == '{') -
                 static_cast<int>(depth > 0 && (letter == ')' || letter == ']' || letter == '}'));
        if (depth > most_nesting) {
            refuse("it nests deeper than the limit of {} levels", most_nesting);
        }
    }
    return source;
}

struct Imports {
    JsonnetVm* machine;
    std::vector<fs::path> const& folders;

    char* copy(std::string const& text) const
    {
        char* const copied = jsonnet_realloc(machine, nullptr, text.size() + 1);
        std::copy_n(text.c_str(), text.size() + 1, copied);
        return copied;
    }

    /// The file's text or, if `found` stays null, the reason why there is none.
    std::string load(fs::path const& beside, char const* name, char** found) const
    {
        std::vector<fs::path> places = folders;
        places.insert(places.begin(), beside);
        for (fs::path const& folder : places) {
            if (std::error_code ignored; fs::exists(folder / name, ignored)) {
                try {
                    std::string source = source_of(folder / name);
                    *found = copy((folder / name).string());
                    return source;
                } catch (std::exception const& error) {
                    return error.what();
                }
            }
        }
        return "it is neither beside the file that imports it, nor shipped, nor on WIRECELL_PATH";
    }
};

// Jsonnet 0.19 changed the callback. The compiler takes the one that fits.
[[maybe_unused]] char* import_file(void* context, char const* base, char const* name, char** found, int* succeeded)
{
    auto const& imports = *static_cast<Imports const*>(context);
    *found = nullptr;
    std::string const text = imports.load(base, name, found);
    *succeeded = *found != nullptr ? 1 : 0;
    return imports.copy(text);
}

[[maybe_unused]] int import_file(void* context, char const* base, char const* name, char** found, char** text,
                                 std::size_t* size)
{
    int succeeded = 0;
    *text = import_file(context, base, name, found, &succeeded);
    *size = std::string_view(*text).size();
    return 1 - succeeded;
}

} // namespace

Setting::Setting(std::shared_ptr<json const> value, std::string name) : value_(std::move(value)), name_(std::move(name))
{
}

Setting Setting::from_json(std::string const& text)
{
    std::vector<std::set<std::string>> keys; // of each object that is open
    auto const check = [&](int depth, json::parse_event_t event, json const& value) {
        if (event == json::parse_event_t::object_start) {
            keys.emplace_back();
        } else if (event == json::parse_event_t::object_end) {
            keys.pop_back();
        } else if (event == json::parse_event_t::key && !keys.back().insert(value.get<std::string>()).second) {
            refuse("the key {} is given twice", value.dump());
        }
        if (depth > most_nesting) {
            refuse("it nests deeper than the limit of {} levels", most_nesting);
        }
        return true;
    };
    try {
        return {std::make_shared<json>(json::parse(text, check)), ""};
    } catch (json::exception const& error) {
        refuse("it is not valid JSON: {}", error.what());
    }
}

Setting Setting::from_jsonnet(std::filesystem::path const& path,
                              std::vector<std::filesystem::path> const& library_folders)
{
    std::string const source = source_of(path);
    std::unique_ptr<JsonnetVm, decltype(&jsonnet_destroy)> const machine(jsonnet_make(), jsonnet_destroy);
    Imports imports{machine.get(), library_folders};
    jsonnet_import_callback(machine.get(), import_file, &imports);
    int failed = 0;
    char* const result = jsonnet_evaluate_snippet(machine.get(), path.c_str(), source.c_str(), &failed);
    std::string const output = result;
    jsonnet_realloc(machine.get(), result, 0);
    if (failed != 0) {
        refuse("{}", output.substr(0, output.find_last_not_of("\n\t ") + 1));
    }
    return from_json(output);
}

bool Setting::is_list() const
{
    return value_->is_array();
}

bool Setting::is_text() const
{
    return value_->is_string();
}

std::string Setting::text() const
{
    if (!is_text()) {
        reject("a string");
    }
    return value_->get<std::string>();
}

bool Setting::flag() const
{
    if (!value_->is_boolean()) {
        reject("true or false");
    }
    return value_->get<bool>();
}

double Setting::number() const
{
    if (!value_->is_number()) {
        reject("a number");
    }
    return value_->get<double>();
}

double Setting::positive() const
{
    if (number() <= 0) {
        reject("positive");
    }
    return number();
}

double Setting::number(double least, double most) const
{
    if (number() < least || number() > most) {
        reject(fmt::format("from {} to {}", least, most));
    }
    return number();
}

int Setting::integer(int least, int most) const
{
    if (number(least, most) != std::trunc(number())) {
        reject("a whole number");
    }
    return static_cast<int>(number());
}

std::vector<Setting> Setting::items() const
{
    if (!value_->is_array()) {
        reject("a list");
    }
    std::vector<Setting> items;
    for (json const& item : *value_) {
        items.push_back({{value_, &item}, fmt::format("{}[{}]", name_, items.size())});
    }
    return items;
}

std::vector<std::string> Setting::keys() const
{
    if (!value_->is_object()) {
        reject("an object");
    }
    std::vector<std::string> keys;
    for (auto const& item : value_->items()) {
        keys.push_back(item.key());
    }
    return keys;
}

Setting const& Setting::allow(std::initializer_list<std::string_view> known) const
{
    for (std::string const& key : keys()) {
        if (std::ranges::find(known, key) == known.end()) {
            refuse("unknown key \"{}\"{}{} (the keys are {})", key, name_.empty() ? "" : " in ", name_,
                   fmt::join(known, ", "));
        }
    }
    return *this;
}

bool Setting::has(std::string const& key) const
{
    return value_->contains(key) && !value_->at(key).is_null();
}

Setting Setting::operator[](std::string const& key) const
{
    if (!value_->is_object()) {
        reject("an object");
    }
    std::string name = name_.empty() ? key : name_ + "." + key;
    if (!has(key)) {
        refuse("{} is missing", name);
    }
    return {{value_, &value_->at(key)}, std::move(name)};
}

Setting Setting::patched(Setting const& patch) const
{
    auto merged = std::make_shared<json>(*value_);
    merged->merge_patch(*patch.value_);
    return {std::move(merged), patch.name_};
}

std::string Setting::to_json() const
{
    return value_->dump();
}

void Setting::reject(std::string_view expected) const
{
    refuse("{} must be {}, not {:.60}", name_.empty() ? "the document" : name_, expected, to_json());
}

PerPlane<double> per_plane(Setting const& list, double least, double most, double unit)
{
    std::vector<Setting> const items = list.items();
    if (items.size() != plane_count) {
        list.reject("three numbers, for U, V and W");
    }
    return {items[0].number(least, most) * unit, items[1].number(least, most) * unit,
            items[2].number(least, most) * unit};
}

Rebin parse_rebin(Setting const& name)
{
    return name.choice<Rebin>({{"mean", Rebin::mean}, {"maximum", Rebin::maximum}, {"spectral", Rebin::spectral}});
}

} // namespace wirespeed
