#include "files/depo_file.hpp"

#include "core/check.hpp"
#include "core/log.hpp"
#include "io/npy.hpp"

#include <algorithm>
#include <cmath>
#include <regex>

namespace wirespeed {
namespace {

constexpr std::int64_t data_columns = 7; // time, charge, x, y, z, and the two widths
constexpr std::int64_t info_columns = 4; // track, particle, generation, descendant

NpyArray load(Member const& member)
{
    return in_context(fmt::format("member \"{}\"", member.name), [&] { return NpyArray(member.load()); });
}

std::vector<Depo> decode(Member const& data_member, Member const& info_member)
{
    NpyArray const data = load(data_member);
    NpyArray const info = load(info_member);
    std::int64_t const count = data.visit([](auto values) { return std::ssize(values); }) / data_columns;
    bool const transposed = data.shape() == Shape{data_columns, count} && info.shape() == Shape{info_columns, count};
    if (!transposed && (data.shape() != Shape{count, data_columns} || info.shape() != Shape{count, info_columns})) {
        refuse(R"(member "{}": its shape is {} and that of "{}" is {}, but they should be (n, 7) and (n, 4))",
               data_member.name, to_string(data.shape()), info_member.name, to_string(info.shape()));
    }
    std::vector<double> const values = data.reals();
    std::vector<double> const labels = info.reals();
    std::vector<Depo> depos;
    for (std::int64_t row = 0; row < count; ++row) {
        auto const value = [&](int column) {
            double const found = values[transposed ? column * count + row : row * data_columns + column];
            if (!std::isfinite(found)) {
                refuse("member \"{}\": depo {} has the value {}", data_member.name, row, found);
            }
            return found;
        };
        if (labels[transposed ? 2 * count + row : row * info_columns + 2] == 0) {
            depos.push_back({value(0), std::abs(value(1)), value(2), value(3), value(4), value(5), value(6)});
        }
    }
    return depos;
}

} // namespace

DepoReader::DepoReader(std::filesystem::path const& path)
    : file_name_(path.string()), archive_(in_context(file_name_, [&] { return open_archive(path); }))
{
}

std::optional<DepoSet> DepoReader::next()
{
    static std::regex const pattern(R"((?:.*/)?depo_(data|info)_(\d{1,9})(?:\.npy)?)");
    return in_context(file_name_, [&]() -> std::optional<DepoSet> {
        while (std::optional<Member> const member = archive_->next()) {
            std::smatch parts;
            if (!std::regex_match(member->name, parts, pattern)) {
                continue;
            }
            found_any_ = true;
            int const number = std::stoi(parts[2]);
            if (auto const partner = unpaired_.extract(number)) {
                if (std::smatch other;
                    std::regex_match(partner.mapped().name, other, pattern) && other[1] == parts[1]) {
                    refuse("member \"{}\" is in the file twice", member->name);
                }
                return DepoSet{number, parts[1] == "data" ? decode(*member, partner.mapped())
                                                          : decode(partner.mapped(), *member)};
            }
            unpaired_.emplace(number, *member);
        }
        if (!found_any_) {
            refuse("it is not a depo file: it has no member like \"depo_data_0.npy\"");
        }
        if (std::string const doubt = archive_->doubt(); !doubt.empty()) {
            warn(fmt::format("{}: {}", file_name_, doubt));
        }
        if (!unpaired_.empty()) {
            refuse("member \"{}\" is alone: a set needs both depo_data and depo_info", unpaired_.begin()->second.name);
        }
        return std::nullopt;
    });
}

} // namespace wirespeed
