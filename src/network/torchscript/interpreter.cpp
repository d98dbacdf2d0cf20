#include "network/torchscript/interpreter.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <span>
#include <utility>

namespace wirespeed::torchscript {
namespace {

class Tokens {
  public:
    explicit Tokens(Statement const& statement) : all_(statement.tokens) {}

    std::string_view peek(std::size_t ahead = 0) const
    {
        return next_ + ahead < all_.size() ? all_[next_ + ahead] : std::string_view();
    }

    std::string take()
    {
        expect(!peek().empty());
        return all_[next_++];
    }

    bool accept(std::string_view token)
    {
        bool const found = peek() == token;
        next_ += found ? 1 : 0;
        return found;
    }

    void expect(bool understood) const
    {
        if (!understood) {
            refuse("its code has a statement that is not supported: {:.120}", fmt::format("{}", fmt::join(all_, " ")));
        }
    }

    /// Skips a type, up to a "=", "," or ")" outside its brackets.
    void skip_annotation()
    {
        for (int depth = 0; depth > 0 || (peek() != "=" && peek() != "," && peek() != ")");) {
            std::string const token = take();
            depth += static_cast<int>(token == "[" || token == "(") - static_cast<int>(token == "]" || token == ")");
        }
    }

  private:
    std::span<std::string const> all_;
    std::size_t next_ = 0;
};

/// One call of a function. Expressions are evaluated as they are parsed.
class Invocation {
  public:
    Invocation(Script const& script, Recorder& recorder, int depth)
        : script_(script), recorder_(recorder), depth_(depth)
    {
    }

    Value call_method(Value const& self, std::string const& name, Call call)
    {
        Statement const* const method = definition("class", self.object().type).find("def", name);
        if (method == nullptr) {
            refuse("the class {} has no method \"{}\"", self.object().type, name);
        }
        call.positional.insert(call.positional.begin(), self);
        return Invocation(script_, recorder_, depth_ + 1).run_function(*method, call);
    }

  private:
    /// Bounds the recursion that a corrupt file could cause.
    class Nesting {
      public:
        explicit Nesting(int& depth) : depth_(depth)
        {
            if (++depth_ > 200) {
                refuse("its code nests too deeply");
            }
        }
        Nesting(Nesting const&) = delete;
        Nesting& operator=(Nesting const&) = delete;
        ~Nesting() { --depth_; }

      private:
        int& depth_;
    };

    Statement const& definition(std::string_view keyword, std::string const& dotted_name) const
    {
        std::size_t const dot = dotted_name.rfind('.');
        auto const file = script_.files.find(dotted_name.substr(0, dot));
        Statement const* const found =
            file != script_.files.end() ? file->second.find(keyword, dotted_name.substr(dot + 1)) : nullptr;
        if (found == nullptr) {
            refuse("its code does not define {}", dotted_name);
        }
        return *found;
    }

    Value run_function(Statement const& function, Call const& call)
    {
        Tokens tokens(function);
        tokens.take();
        tokens.take();
        tokens.expect(tokens.accept("("));
        for (std::size_t position = 0; !tokens.accept(")"); ++position, tokens.accept(",")) {
            std::string const name = tokens.take();
            tokens.skip_annotation();
            Value const fallback = tokens.accept("=") ? expression(tokens) : Value();
            bool const given = position < call.positional.size() || call.named.contains(name);
            variables_[name] = given ? call(position, name) : fallback;
        }
        return run_block(function.block).value_or(Value());
    }

    /// Gives the value of a `return`, if one is reached.
    std::optional<Value> run_block(std::vector<Statement> const& block)
    {
        Nesting const nesting(depth_);
        recorder_.count_step();
        bool condition = false;
        for (Statement const& statement : block) {
            Tokens tokens(statement);
            std::optional<Value> returned;
            if (tokens.accept("return")) {
                returned = expressions(tokens);
            } else if (tokens.accept("if")) {
                condition = expression(tokens).flag();
                tokens.expect(tokens.accept(":"));
                returned = condition ? run_block(statement.block) : std::nullopt;
            } else if (tokens.accept("else")) {
                tokens.expect(tokens.accept(":"));
                returned = condition ? std::nullopt : run_block(statement.block);
            } else if (!tokens.accept("pass")) {
                tokens.expect(statement.block.empty());
                assign(tokens);
            }
            tokens.expect(tokens.peek().empty());
            if (returned) {
                return returned;
            }
        }
        return std::nullopt;
    }

    /// "a = x", "a : T = x", "a, b, = x", or an expression alone.
    void assign(Tokens& tokens)
    {
        std::vector<std::string> targets;
        bool unpacks = false;
        while (tokens.peek() != "=" && (tokens.peek(1) == "=" || tokens.peek(1) == "," || tokens.peek(1) == ":")) {
            targets.push_back(tokens.take());
            if (tokens.accept(":")) {
                tokens.skip_annotation();
            }
            unpacks = tokens.accept(",") || unpacks;
        }
        tokens.expect(targets.empty() || tokens.accept("="));
        Value const value = expressions(tokens);
        for (int index = 0; index < std::ssize(targets); ++index) {
            variables_[targets[index]] = unpacks ? value.item(index) : value;
        }
    }

    /// One expression, or a tuple of several.
    Value expressions(Tokens& tokens)
    {
        List items = {expression(tokens)};
        if (tokens.peek() != ",") {
            return items.front();
        }
        while (tokens.accept(",") && !tokens.peek().empty() && tokens.peek() != ")" && tokens.peek() != "]") {
            items.push_back(expression(tokens));
        }
        return Value::of(std::move(items));
    }

    Value expression(Tokens& tokens)
    {
        Nesting const nesting(depth_);
        recorder_.count_step();
        Value value = atom(tokens);
        while (true) {
            if (tokens.accept(".")) {
                std::string const name = tokens.take();
                bool const is_method = value.is<std::shared_ptr<Object>>() && tokens.accept("(");
                value = is_method ? call_method(value, name, arguments(tokens)) : attribute(value, name);
            } else if (tokens.accept("(")) {
                value = call_function(value.symbol().name, arguments(tokens));
            } else if (tokens.accept("[")) {
                Value const index = expressions(tokens);
                tokens.expect(tokens.accept("]"));
                value = value.is<Symbol>() ? value : Value(value.item(index.integer())); // a symbol here is a type
            } else {
                return value;
            }
        }
    }

    Value atom(Tokens& tokens)
    {
        std::string const token = tokens.take();
        if (token == "(") {
            Value inner = expressions(tokens);
            tokens.expect(tokens.accept(")"));
            return inner;
        }
        if (token == "[") {
            return Value::of(arguments(tokens, "]").positional);
        }
        if (token == "-") {
            return call_function("torch.neg", {.positional = {expression(tokens)}});
        }
        if (token.front() == '"') {
            return {token.substr(1)};
        }
        if (std::isdigit(static_cast<unsigned char>(token.front())) != 0) {
            double number = 0;
            tokens.expect(std::from_chars(token.data(), token.data() + token.size(), number).ec == std::errc());
            return {Number::constant(number, token.find_first_of(".e") == std::string::npos)};
        }
        if (token == "True" || token == "False" || token == "None") {
            return token == "None" ? Value() : Value{token == "True"};
        }
        auto const variable = variables_.find(token);
        return variable != variables_.end() ? variable->second : Value{Symbol{token}};
    }

    Call arguments(Tokens& tokens, std::string_view closing = ")")
    {
        Call call;
        while (!tokens.accept(closing)) {
            if (tokens.peek(1) == "=") {
                std::string const name = tokens.take();
                tokens.take();
                call.named[name] = expression(tokens);
            } else {
                call.positional.push_back(expression(tokens));
            }
            tokens.expect(tokens.accept(",") || tokens.peek() == closing);
        }
        return call;
    }

    Value attribute(Value const& owner, std::string const& name) const
    {
        if (!owner.is<Symbol>()) {
            auto const found = owner.object().attributes.find(name);
            if (found == owner.object().attributes.end()) {
                refuse("the module {} has no attribute \"{}\"", owner.object().type, name);
            }
            return found->second;
        }
        if (owner.symbol().name != "CONSTANTS") {
            return {Symbol{owner.symbol().name + "." + name}};
        }
        std::size_t index = script_.constants.size();
        std::from_chars(name.data() + 1, name.data() + name.size(), index);
        if (index >= script_.constants.size()) {
            refuse("it has no constant {}", name);
        }
        return script_.constants[index];
    }

    Value call_function(std::string const& name, Call call)
    {
        if (name == "getattr") {
            return attribute(call(0), call(1).text());
        }
        bool const is_functional = name.starts_with("__torch__.torch.nn.functional.");
        if (name.starts_with("__torch__.") && !is_functional) {
            return Invocation(script_, recorder_, depth_ + 1).run_function(definition("def", name), call);
        }
        call.function = is_functional ? "functional" + name.substr(name.rfind('.')) : name;
        return in_context(call.function, [&] {
            std::optional<Value> computed = compute(call, script_.truncating_division);
            return computed ? *std::move(computed) : recorder_.apply(call);
        });
    }

    Script const& script_;
    Recorder& recorder_;
    int depth_;
    std::map<std::string, Value> variables_;
};

} // namespace

Value run_forward(Script const& script, Value const& module, Value const& image, Recorder& recorder)
{
    return Invocation(script, recorder, 0).call_method(module, "forward", {.positional = {image}});
}

} // namespace wirespeed::torchscript
