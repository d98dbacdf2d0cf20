#pragma once

#include "core/check.hpp"
#include "core/grid.hpp"

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wirespeed {

/// A value in a JSON or Jsonnet document, read strictly: a wrong type, a value out of range, a missing key and an
/// unknown key are each refused, with the value's full name.
class Setting {
  public:
    static Setting from_json(std::string const& text);

    /// Imports are sought beside the file, then in `library_folders`.
    static Setting from_jsonnet(std::filesystem::path const& path,
                                std::vector<std::filesystem::path> const& library_folders);

    bool is_text() const;
    bool is_list() const;

    std::string text() const;
    bool flag() const;
    double number() const;
    double positive() const;
    double number(double least, double most) const;
    int integer(int least, int most) const;

    template <class Enum>
    Enum choice(std::initializer_list<std::pair<std::string_view, Enum>> options) const
    {
        std::string const given = text();
        std::string names;
        for (auto const& [name, value] : options) {
            if (name == given) {
                return value;
            }
            names.append(names.empty() ? "" : ", ").append(name);
        }
        reject("one of " + names);
    }

    std::vector<Setting> items() const;
    /// Those of the list under `key`; none if it is absent.
    std::vector<Setting> items_of(std::string const& key) const
    {
        return has(key) ? (*this)[key].items() : std::vector<Setting>();
    }
    std::vector<std::string> keys() const;

    /// Refuses any other key. Call it before reading an object, so that a misspelt key is not reported as missing.
    Setting const& allow(std::initializer_list<std::string_view> known) const;

    /// A key whose value is null counts as absent.
    bool has(std::string const& key) const;
    Setting operator[](std::string const& key) const;

    /// This object with `patch` merged in, key by key, at every depth.
    Setting patched(Setting const& patch) const;

    std::string to_json() const;

    /// Refuses this value: it "must be `expected`".
    [[noreturn]] void reject(std::string_view expected) const;

  private:
    Setting(std::shared_ptr<nlohmann::json const> value, std::string name);

    std::shared_ptr<nlohmann::json const> value_; ///< keeps the whole document alive
    std::string name_;
};

/// A list of three numbers: for U, V and W.
PerPlane<double> per_plane(Setting const& list, double least, double most, double unit = 1);

Rebin parse_rebin(Setting const& name);

} // namespace wirespeed
