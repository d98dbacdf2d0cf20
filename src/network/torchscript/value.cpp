#include "network/torchscript/value.hpp"

#include "core/limits.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace wirespeed::torchscript {

Value Value::of(List items)
{
    int const depth = items.empty() ? 1 : 1 + std::ranges::max_element(items, {}, &Value::depth)->depth;
    if (depth > most_nesting) {
        refuse("its lists nest deeper than the limit of {} levels", most_nesting);
    }
    return {std::make_shared<List>(std::move(items)), depth};
}

Number Value::number() const
{
    if (is<std::shared_ptr<Tensor const>>() && tensor().values.size() == 1) {
        return Number::constant(tensor().values.front(), tensor().is_integer);
    }
    return get<Number>("a number");
}

double Value::constant() const
{
    Number const value = number();
    if (value.at_probes.min() != value.at_probes.max()) {
        refuse("a constant was expected, but the value depends on the image's size");
    }
    return value.at_probes[0];
}

int Value::integer() const
{
    double const value = constant();
    if (value != std::trunc(value) || std::abs(value) > std::numeric_limits<int>::max()) {
        refuse("an integer was expected, not {}", value);
    }
    return static_cast<int>(value);
}

Value const& Value::item(int index) const
{
    auto const size = std::ssize(list());
    if (index < -size || index >= size) {
        refuse("a list of {} has no entry {}", size, index);
    }
    return list()[index < 0 ? index + size : index];
}

} // namespace wirespeed::torchscript
