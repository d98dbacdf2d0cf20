#include "io/raw/channel_map.hpp"

#include "core/check.hpp"
#include "io/cells.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <set>
#include <sstream>
#include <utility>

namespace wirespeed::raw {
namespace {

constexpr std::size_t column_count = 13;

int number(std::vector<std::string> const& columns, std::size_t index, int most)
{
    std::string const& text = columns[index];
    double value = -1;
    auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < 0 || value > most ||
        value != std::trunc(value)) {
        refuse("column {} must be a whole number from 0 to {}, not \"{:.20}\"", index + 1, most, text);
    }
    return static_cast<int>(value);
}

void add_line(std::vector<std::string> const& columns, ChannelMap& map, std::set<int>& channels)
{
    if (columns.size() != column_count) {
        refuse("it has {} columns, but a WIBEth channel map has {}", columns.size(), column_count);
    }
    int const channel = number(columns, 0, 1'000'000'000);
    int const place = number(columns, 12, 255);
    auto const [stream, is_new] = map.streams.try_emplace(
        {number(columns, 1, 1023), number(columns, 3, 8), number(columns, 4, 1), place / StreamId::channels});
    if (is_new) {
        stream->second.fill(-1);
    }
    if (std::exchange(stream->second[place % StreamId::channels], channel) >= 0 || !channels.insert(channel).second) {
        refuse("channel {}, or its place in the hardware, is listed twice", channel);
    }
}

} // namespace

ChannelMap read_channel_map(std::string const& name)
{
    ChannelMap map{.file = identify_file(find_data_file(name))};
    in_context(map.file.path.string(), [&] {
        std::string text = read_text(map.file.path);
        std::ranges::replace(text, '\r', text.find('\n') == std::string::npos ? '\n' : ' ');
        std::ranges::replace_if(
            text, [](char letter) { return letter == ',' || letter == ';' || letter == '"'; }, ' ');
        std::istringstream lines(text);
        std::set<int> channels;
        int count = 0;
        for (std::string line; std::getline(lines, line);) {
            ++count;
            std::istringstream words{std::string(without_comment(line))};
            if (std::vector<std::string> const columns(std::istream_iterator<std::string>(words), {});
                !columns.empty()) {
                in_context(fmt::format("line {}", count), [&] { add_line(columns, map, channels); });
            }
        }
        if (channels.empty()) {
            refuse("it lists no channels");
        }
    });
    return map;
}

} // namespace wirespeed::raw
