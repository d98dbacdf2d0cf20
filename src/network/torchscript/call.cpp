#include "network/torchscript/call.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>

namespace wirespeed::torchscript {
namespace {

Number floored(Number const& number)
{
    return {number.at_probes.apply([](double value) { return std::floor(value); }), number.is_integer};
}

Number truncated(Number const& number)
{
    return {number.at_probes.apply([](double value) { return std::trunc(value); }), true};
}

std::optional<Number> arithmetic(std::string_view name, Call const& call, bool truncating_division)
{
    constexpr std::array known = {"add", "add_",        "sub",      "rsub",        "mul",
                                  "div", "true_divide", "floordiv", "floor_divide"};
    if (std::ranges::find(known, name) == known.end()) {
        return std::nullopt;
    }
    Number const a = call(0).number();
    Number const b = call(1).number();
    bool const integers = a.is_integer && b.is_integer;
    if (name == "mul") {
        return Number{a.at_probes * b.at_probes, integers};
    }
    if (name.find("div") == std::string_view::npos) {
        double const alpha = call(2, "alpha").is_none() ? 1 : call(2, "alpha").constant();
        return name == "rsub" ? Number{b.at_probes - alpha * a.at_probes, integers}
                              : Number{a.at_probes + (name == "sub" ? -alpha : alpha) * b.at_probes, integers};
    }
    Number const quotient{a.at_probes / b.at_probes, integers};
    Value const mode = call(2, "rounding_mode");
    if (name.starts_with("floor") || (!mode.is_none() && mode.text() == "floor")) {
        return floored(quotient);
    }
    bool const truncates = !mode.is_none() || (truncating_division && integers && name == "div");
    return truncates ? truncated(quotient) : Number{quotient.at_probes, false};
}

std::optional<Number> conversion(std::string_view name, Call const& call)
{
    if (name == "int" || name == "ops.prim.Int" || name == "trunc") {
        return truncated(call(0).number());
    }
    if (name == "float") {
        return Number{call(0).number().at_probes, false};
    }
    if (name == "floor") {
        return floored(call(0).number());
    }
    if (name == "neg") {
        return Number{-call(0).number().at_probes, call(0).number().is_integer};
    }
    if (name == "to") { // the element type is a code, after the device if there is one; 3 and 4 are integers
        Value const type = call(call(1).is<Number>() ? 1 : 2, "dtype");
        Number const number = call(0).number();
        if (!type.is<Number>()) {
            return number;
        }
        return type.integer() <= 4 ? truncated(number) : Number{number.at_probes, false};
    }
    return std::nullopt;
}

std::optional<bool> comparison(std::string_view name, Call const& call)
{
    if (name == "__not__") {
        return !call(0).flag();
    }
    if (name == "__is__" || name == "__isnot__") {
        return (call(0).is_none() && call(1).is_none()) == (name == "__is__");
    }
    static std::map<std::string_view, std::function<bool(double, double)>> const relations = {
        {"eq", std::equal_to()},   {"ne", std::not_equal_to()}, {"lt", std::less()},
        {"le", std::less_equal()}, {"gt", std::greater()},      {"ge", std::greater_equal()}};
    auto const relation = relations.find(name);
    if (relation == relations.end()) {
        return std::nullopt;
    }
    return call(0).is<std::string>() ? relation->second(call(0).text().compare(call(1).text()), 0)
                                     : relation->second(call(0).constant(), call(1).constant());
}

Value sliced(Call const& call)
{
    List const& whole = call.positional.front().list();
    auto const size = static_cast<double>(whole.size());
    auto const bound = [&](Value const& given, double otherwise) {
        double const index = given.is_none() ? otherwise : given.constant();
        return static_cast<int>(std::clamp(index < 0 ? index + size : index, 0.0, size));
    };
    if (!call(3).is_none() && call(3).integer() != 1) {
        refuse("a slice of a list with a step is not supported");
    }
    int const first = bound(call(1), 0);
    return Value::of({whole.begin() + first, whole.begin() + std::max(first, bound(call(2), size))});
}

} // namespace

std::optional<Value> compute(Call const& call, bool truncating_division)
{
    std::string_view name = call.function;
    name.remove_prefix(name.starts_with("torch.") ? 6 : 0);
    if (name == "annotate" || name == "unchecked_cast") {
        return call(1);
    }
    if (name == "device" || name == "uninitialized") {
        return Value();
    }
    if (name == "detach" || name == "contiguous" || name == "ops.prim.NumToTensor") {
        return call(0);
    }
    if (auto const truth = name.starts_with("__is") || !call(0).is<Image>() ? comparison(name, call) : std::nullopt) {
        return Value{*truth};
    }
    if (std::ranges::any_of(call.positional, &Value::is<Image>) || call.positional.empty()) {
        return std::nullopt;
    }
    if (name == "len") {
        return Value{Number::constant(static_cast<double>(call(0).list().size()), true)};
    }
    if (name == "slice") {
        return sliced(call);
    }
    std::optional<Number> number = conversion(name, call);
    if (!number) {
        number = arithmetic(name, call, truncating_division);
    }
    return number ? std::optional(Value{*number}) : std::nullopt;
}

} // namespace wirespeed::torchscript
