#include "io/settings.hpp"

#include "io/data_file.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

extern "C" {
#include <libjsonnet.h>
}

#include <algorithm>
#include <cmath>
#include <ranges>

namespace wirespeed {

using nlohmann::json;

Setting::Setting(std::shared_ptr<json const> value, std::string name) : value_(std::move(value)), name_(std::move(name))
{
}

Setting Setting::from_json(std::string const& text)
{
    try {
        return {std::make_shared<json>(json::parse(text)), ""};
    } catch (json::exception const& error) {
        refuse("it is not valid JSON: {}", error.what());
    }
}

Setting Setting::from_jsonnet(std::filesystem::path const& path,
                              std::vector<std::filesystem::path> const& library_folders)
{
    std::string const source = read_text(path);
    std::unique_ptr<JsonnetVm, decltype(&jsonnet_destroy)> const machine(jsonnet_make(), jsonnet_destroy);
    for (auto const& folder : std::views::reverse(library_folders)) { // the last one added is tried first
        jsonnet_jpath_add(machine.get(), folder.c_str());
    }
    int failed = 0;
    char* const result = jsonnet_evaluate_snippet(machine.get(), path.c_str(), source.c_str(), &failed);
    std::string const output = result;
    jsonnet_realloc(machine.get(), result, 0);
    if (failed != 0) {
        refuse("{}", output.substr(0, output.find_last_not_of("\n\t ") + 1));
    }
    return from_json(output);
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

Rebin parse_rebin(Setting const& name)
{
    return name.choice<Rebin>({{"mean", Rebin::mean}, {"maximum", Rebin::maximum}, {"spectral", Rebin::spectral}});
}

} // namespace wirespeed
