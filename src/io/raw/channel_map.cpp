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

constexpr int top_electronics = 11; // the DAQ's number for that detector

std::optional<int> whole_number(std::string const& text, int most)
{
    double value = -1;
    auto const [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    bool const is_whole = error == std::errc() && end == text.data() + text.size() && value == std::trunc(value);
    return is_whole && value >= 0 && value <= most ? std::optional(static_cast<int>(value)) : std::nullopt;
}

int number(std::vector<std::string> const& columns, std::size_t index, int most)
{
    std::optional<int> const value = whole_number(columns[index], most);
    if (!value) {
        refuse("column {} must be a whole number from 0 to {}, not \"{:.20}\"", index + 1, most, columns[index]);
    }
    return *value;
}

/// What the lines so far have shown.
struct Seen {
    std::size_t columns = 0; ///< of the first line
    std::set<int> channels;
    std::set<int> board_places;   ///< 16 times the chip on its front-end board, plus the channel on the chip
    std::size_t out_of_order = 0; ///< lines whose place in the frame is not their place on the board
};

/// A WIBEth frame has a board's 128 channels chip by chip. The maps of the FELIX readout before it have the same
/// columns, but another order. A map whose chip columns are only fillers shows neither.
void check_order(Seen const& seen)
{
    if (seen.board_places.size() > 1 && seen.out_of_order > seen.channels.size() / 2) {
        refuse("it is not a channel map for WIBEth data: in {} of its {} lines, column 13 modulo 128 is not 16 times "
               "column 11 plus column 12. Maps of the earlier FELIX readout are like that, and would scramble the "
               "channels",
               seen.out_of_order, seen.channels.size());
    }
}

struct Place {
    StreamId stream;
    int channel; ///< of the stream's 64
};

Place from_13_columns(std::vector<std::string> const& columns, Seen& seen)
{
    int const place = number(columns, 12, 255);
    if (std::optional<int> const chip = whole_number(columns[10], 8), pin = whole_number(columns[11], 15);
        chip && pin) {
        seen.board_places.insert(16 * *chip + *pin);
        seen.out_of_order += 16 * *chip + *pin != place % 128 ? 1 : 0;
    }
    return {{number(columns, 1, 1023), number(columns, 3, 8), number(columns, 4, 1), place / StreamId::channels},
            place % StreamId::channels};
}

Place from_12_columns(std::vector<std::string> const& columns)
{
    bool const is_top = number(columns, 1, 63) == top_electronics;
    int const crate = number(columns, 3, 1023);
    int const board = number(columns, 4, is_top ? 15 : 7) + 1;
    int const stream = number(columns, 5, 255);
    if (!is_top && (stream >= 128 || stream % 64 >= 4)) {
        refuse("column 6 must be a WIBEth stream, from 0 to 3 or from 64 to 67, not {}", stream);
    }
    return {is_top ? StreamId{crate, board, 0, stream, Format::tde_eth}
                   : StreamId{crate, board, stream / 64, stream % 64},
            number(columns, 6, StreamId::channels - 1)};
}

void add_line(std::vector<std::string> const& columns, ChannelMap& map, Seen& seen)
{
    if (seen.columns == 0 && (columns.size() == 12 || columns.size() == 13)) {
        seen.columns = columns.size();
    }
    if (columns.size() != seen.columns) {
        refuse("it has {} columns, but {}", columns.size(),
               seen.columns == 0 ? "a channel map has 12 or 13"
                                 : fmt::format("the lines before it have {}", seen.columns));
    }
    int const channel = number(columns, 0, 1'000'000'000);
    Place const place = columns.size() == 13 ? from_13_columns(columns, seen) : from_12_columns(columns);
    auto const [stream, is_new] = map.streams.try_emplace(place.stream);
    if (is_new) {
        stream->second.fill(-1);
    }
    if (std::exchange(stream->second[place.channel], channel) >= 0 || !seen.channels.insert(channel).second) {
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
        Seen seen;
        int count = 0;
        for (std::string line; std::getline(lines, line);) {
            ++count;
            std::istringstream words{std::string(without_comment(line))};
            if (std::vector<std::string> const columns(std::istream_iterator<std::string>(words), {});
                !columns.empty()) {
                in_context(fmt::format("line {}", count), [&] { add_line(columns, map, seen); });
            }
        }
        if (seen.channels.empty()) {
            refuse("it lists no channels");
        }
        check_order(seen);
    });
    return map;
}

} // namespace wirespeed::raw
