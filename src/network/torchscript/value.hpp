#pragma once

#include "core/check.hpp"

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <valarray>
#include <variant>
#include <vector>

/// Reads TorchScript without libtorch. The file's own code is run on a symbolic image, which records each layer that
/// is applied to it. So the graph is whatever the code says, however its modules are named or nested.
namespace wirespeed::torchscript {

/// Code computes paddings from image sizes. To recognise what it means, it is run on this many sizes at once.
inline constexpr std::size_t probe_count = 64;

struct Number {
    std::valarray<double> at_probes;
    bool is_integer;

    static Number constant(double value, bool is_integer) { return {std::valarray(value, probe_count), is_integer}; }
};

/// Stored numbers, in C order.
struct Tensor {
    std::vector<std::int64_t> shape;
    std::vector<float> values;
    bool is_integer = false;
};

/// The result of a node of the graph. It is shared, so that every name for it sees an operation in place.
struct Image {
    std::shared_ptr<int> node;
};

/// A name from outside the file, or of a class or function in it. Nothing is ever looked up or run by such a name
/// but the operators that this reader implements.
struct Symbol {
    std::string name;
};

struct Value;
using List = std::vector<Value>;

/// A module or a dict.
struct Object {
    std::string type;
    std::map<std::string, Value> attributes;
};

struct Value {
    std::variant<std::monostate, bool, Number, std::string, Symbol, Image, std::shared_ptr<List>,
                 std::shared_ptr<Tensor const>, std::shared_ptr<Object>>
        content;

    int depth = 0; ///< of lists within lists

    /// Refuses lists that nest beyond the limit.
    static Value of(List items);

    template <class T>
    bool is() const
    {
        return std::holds_alternative<T>(content);
    }

    bool is_none() const { return is<std::monostate>(); }

    /// Each of these refuses a value of another kind.
    bool flag() const { return get<bool>("True or False"); }
    std::string const& text() const { return get<std::string>("a string"); }
    Symbol const& symbol() const { return get<Symbol>("a name"); }
    Image const& image() const { return get<Image>("an image"); }
    List& list() const { return *get<std::shared_ptr<List>>("a list"); }
    Tensor const& tensor() const { return *get<std::shared_ptr<Tensor const>>("a stored tensor"); }
    Object& object() const { return *get<std::shared_ptr<Object>>("a module"); }

    /// Also takes a tensor of one element.
    Number number() const;

    /// A number that does not depend on the image's size.
    double constant() const;
    int integer() const;

    /// An entry of a list; a negative index counts from the end.
    Value const& item(int index) const;

  private:
    template <class T>
    T const& get(char const* expected) const
    {
        if (!is<T>()) {
            refuse("{} was expected, but something else is there", expected);
        }
        return std::get<T>(content);
    }
};

} // namespace wirespeed::torchscript
