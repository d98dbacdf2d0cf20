#include "network/torchscript/pickle.hpp"

#include "core/limits.hpp"
#include "io/byte_reader.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace wirespeed::torchscript {
namespace {

template <class T>
Value decode_storage(Buffer const& bytes)
{
    T const* const stored = bytes.as<T>();
    return {std::make_shared<Tensor const>(Tensor{
        .values = std::vector<float>(stored, stored + bytes.size() / sizeof(T)), .is_integer = std::is_integral_v<T>})};
}

/// \param reference  ("storage", type, key, device, element count)
Value load_storage(Value const& reference, Pickle::Storage const& storage)
{
    std::string const& type = reference.item(1).symbol().name;
    Buffer const bytes = storage(reference.item(2).text());
    if (type == "torch.FloatStorage") {
        return decode_storage<float>(bytes);
    }
    if (type == "torch.DoubleStorage") {
        return decode_storage<double>(bytes);
    }
    if (type == "torch.LongStorage") {
        return decode_storage<std::int64_t>(bytes);
    }
    if (type == "torch.IntStorage") {
        return decode_storage<std::int32_t>(bytes);
    }
    refuse("its weights are a {}; save the model with 32-bit floats", type);
}

/// \param arguments  (storage, offset, sizes, strides, ...), in elements
Value rebuild_tensor(Value const& arguments)
{
    Tensor const& storage = arguments.item(0).tensor();
    Tensor tensor{.is_integer = storage.is_integer};
    std::vector<std::int64_t> positions = {arguments.item(1).integer()};
    for (int axis = 0; axis < std::ssize(arguments.item(2).list()); ++axis) {
        std::int64_t const size = tensor.shape.emplace_back(arguments.item(2).item(axis).integer());
        std::int64_t const stride = arguments.item(3).item(axis).integer();
        if (size < 0 || size * std::ssize(positions) > std::ssize(storage.values)) {
            refuse("a tensor is larger than its storage");
        }
        std::vector<std::int64_t> finer;
        finer.reserve(size * positions.size());
        for (std::int64_t const position : positions) {
            for (std::int64_t index = 0; index < size; ++index) {
                finer.push_back(position + index * stride);
            }
        }
        positions = std::move(finer);
    }
    tensor.values.reserve(positions.size());
    for (std::int64_t const position : positions) {
        if (position < 0 || position >= std::ssize(storage.values)) {
            refuse("a tensor reaches beyond its storage");
        }
        tensor.values.push_back(storage.values[position]);
    }
    return {std::make_shared<Tensor const>(std::move(tensor))};
}

Value reduce(std::string const& function, Value const& arguments)
{
    if (function == "torch._utils._rebuild_tensor_v2") {
        return rebuild_tensor(arguments);
    }
    if (function == "torch._utils._rebuild_parameter" || function.starts_with("torch.jit._pickle.")) {
        return arguments.item(0); // these only attach a type
    }
    return {std::make_shared<Object>(Object{function})};
}

void take_apart(List* containers)
{
    std::unique_ptr<List> const owned(containers);
    for (Value const& container : *owned) {
        if (auto const* const list = std::get_if<std::shared_ptr<List>>(&container.content)) {
            (*list)->clear();
        } else if (auto const* const object = std::get_if<std::shared_ptr<Object>>(&container.content)) {
            (*object)->attributes.clear();
        }
    }
}

class Unpickler {
  public:
    Unpickler(Bytes pickle, Pickle::Storage const& storage, List& containers)
        : reader_(pickle, "the pickle"), storage_(storage), containers_(containers)
    {
    }

    Value run()
    {
        for (auto opcode = reader_.read<std::uint8_t>(); opcode != '.'; opcode = reader_.read<std::uint8_t>()) {
            if (!push_literal(opcode) && !combine(opcode)) {
                refuse("the pickle has the unknown opcode {:#04x}", opcode);
            }
            account();
        }
        return pop();
    }

  private:
    /// For what the last opcode made. A few bytes can ask for a large storage or string again and again.
    void account()
    {
        if (stack_.empty()) {
            return;
        }
        Value const& made = stack_.back();
        bytes_made_ += 512; // as much as a Number takes
        if (made.is<std::shared_ptr<List>>() || made.is<std::shared_ptr<Object>>()) {
            containers_.push_back(made);
        } else if (made.is<std::shared_ptr<Tensor const>>()) {
            bytes_made_ +=
                sizeof(float) * made.tensor().values.size() / 4; // it passes the top of the stack a few times
        } else if (made.is<std::string>() || made.is<Symbol>()) {
            bytes_made_ += (made.is<Symbol>() ? made.symbol().name : made.text()).size();
        }
        if (bytes_made_ > most_document_bytes) {
            refuse("it unpacks to more than the limit of {} MiB", most_document_bytes >> 20U);
        }
    }

    bool push_literal(std::uint8_t opcode)
    {
        auto const push = [&](auto content) {
            stack_.push_back({std::move(content)});
            return true;
        };
        switch (opcode) {
        case 'N':
            return push(std::monostate());
        case 0x88:
        case 0x89:
            return push(opcode == 0x88);
        case 'K':
            return push(Number::constant(reader_.read<std::uint8_t>(), true));
        case 'M':
            return push(Number::constant(reader_.read<std::uint16_t>(), true));
        case 'J':
            return push(Number::constant(reader_.read<std::int32_t>(), true));
        case 0x8A:
            return push(Number::constant(read_long(), true));
        case 'G':
            return push(
                Number::constant(std::bit_cast<double>(__builtin_bswap64(reader_.read<std::uint64_t>())), false));
        case 'X':
            return push(std::string(as_text(reader_.take(reader_.read<std::uint32_t>()))));
        case 'c': {
            std::string const module = read_line();
            return push(Symbol{module + "." + read_line()});
        }
        case ')':
        case ']':
            return push(std::make_shared<List>());
        case '}':
            return push(std::make_shared<Object>());
        case 'h':
            return push(memo_[reader_.read<std::uint8_t>()].content);
        case 'j':
            return push(memo_[reader_.read<std::uint32_t>()].content);
        default:
            return false;
        }
    }

    bool combine(std::uint8_t opcode)
    {
        switch (opcode) {
        case 0x80: // the protocol
            reader_.take(1);
            break;
        case '(':
            marks_.push_back(stack_.size());
            break;
        case 'q':
        case 'r':
            memo_[opcode == 'q' ? reader_.read<std::uint8_t>() : reader_.read<std::uint32_t>()] = top();
            break;
        case 't':
        case 0x85:
        case 0x86:
        case 0x87:
            stack_.push_back(Value::of(opcode == 't' ? pop_to_mark() : pop(opcode - 0x84)));
            break;
        case 'a':
        case 'e':
            for (Value& item : opcode == 'e' ? pop_to_mark() : pop(1)) {
                top().list().push_back(std::move(item));
            }
            break;
        case 's':
        case 'u':
            set_items(opcode == 'u' ? pop_to_mark() : pop(2));
            break;
        case 0x81:
        case 'R': {
            List const call = pop(2);
            stack_.push_back(reduce(call[0].symbol().name, call[1]));
            break;
        }
        case 'b': {
            Value const state = pop();
            top().object().attributes = state.object().attributes;
            bytes_made_ += 1024 * state.object().attributes.size();
            break;
        }
        case 'Q':
            stack_.push_back(load_storage(pop(), storage_));
            break;
        default:
            return false;
        }
        return true;
    }

    void set_items(List const& pairs)
    {
        for (std::size_t at = 0; at + 1 < pairs.size(); at += 2) {
            if (pairs[at].is<std::string>()) {
                top().object().attributes[pairs[at].text()] = pairs[at + 1];
            }
        }
    }

    double read_long()
    {
        Bytes const digits = reader_.take(reader_.read<std::uint8_t>());
        double value = digits.empty() ? 0 : static_cast<std::int8_t>(digits.back());
        for (auto digit = std::ssize(digits) - 2; digit >= 0; --digit) {
            value = 256 * value + static_cast<std::uint8_t>(digits[digit]);
        }
        return value;
    }

    std::string read_line()
    {
        std::string line(as_text(reader_.take(as_text(reader_.rest()).find('\n'))));
        reader_.take(1);
        return line;
    }

    List pop(std::size_t count)
    {
        if (count > stack_.size()) {
            refuse("the pickle is corrupt");
        }
        List items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
        stack_.resize(stack_.size() - count);
        return items;
    }

    Value pop() { return pop(1).front(); }

    Value& top() { return stack_.emplace_back(pop()); }

    List pop_to_mark()
    {
        if (marks_.empty()) {
            refuse("the pickle is corrupt");
        }
        std::size_t const mark = marks_.back();
        marks_.pop_back();
        return pop(stack_.size() - mark);
    }

    ByteReader reader_;
    Pickle::Storage const& storage_;
    List& containers_;
    std::uint64_t bytes_made_ = 0;
    List stack_;
    std::vector<std::size_t> marks_;
    std::map<std::uint32_t, Value> memo_;
};

} // namespace

Pickle::Pickle(Bytes bytes, Storage const& storage)
    : containers_(new List, take_apart), root_(Unpickler(bytes, storage, *containers_).run())
{
}

} // namespace wirespeed::torchscript
