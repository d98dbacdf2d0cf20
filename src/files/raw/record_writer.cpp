#include "files/raw/record_writer.hpp"

#include "core/check.hpp"
#include "core/packed.hpp"
#include "files/raw/hdf5.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace wirespeed::raw {
namespace {

constexpr std::uint64_t steps_per_second = 62'500'000;
constexpr std::uint64_t first_trigger = 1'700'000'000 * steps_per_second; // since 1970

/// In steps: as much of `duration_ns` as is whole ticks of the map's slowest format, so that all formats fill it.
std::uint64_t window_for(ChannelMap const& map, double duration_ns)
{
    std::int64_t tick = 1;
    for (auto const& [stream, places] : map.streams) {
        tick = std::max(tick, facts_of(stream.format).tick_ns);
    }
    return std::llround(duration_ns) / tick * tick / ns_per_step;
}

} // namespace

bool names_raw_file(std::filesystem::path const& path)
{
    return path.extension() == ".hdf5" || path.extension() == ".h5";
}

RecordWriter::RecordWriter(std::filesystem::path const& path, std::shared_ptr<ChannelMap const> map)
    : output_(path), map_(std::move(map))
{
    if (!map_) {
        refuse("{}: a raw file needs a detector with a channel map, such as pdhd-data, or --channel-map",
               path.string());
    }
    hdf5::Lock const lock;
    hdf5::Handle const access(H5Pcreate(H5P_FILE_ACCESS));
    H5Pset_file_locking(*access, false, true);
    file_ = std::make_unique<hdf5::Handle>(
        written(H5Fcreate(output_.partial_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, *access)));
}

RecordWriter::~RecordWriter()
{
    hdf5::Lock const lock;
    file_.reset();
}

void RecordWriter::add(FrameInfo const& info, MatrixView<std::int16_t const> adc)
{
    number_ = info.number;
    head_.trigger_time = first_trigger + info.number * steps_per_second;
    head_.window_begin =
        head_.trigger_time + std::llround((info.time_ns + info.first_tick * info.tick_ns) / ns_per_step);
    head_.window_end = head_.window_begin + window_for(*map_, adc.columns() * info.tick_ns);
    for (int row = 0; row < adc.rows(); ++row) {
        if (std::ranges::any_of(adc[row],
                                [](int sample) { return sample < 0 || sample >= 1 << Packet::sample_bits; })) {
            refuse("channel {} has a sample that does not fit {} bits", info.channels[row], Packet::sample_bits);
        }
        waiting_[info.channels[row]] = {info.tick_ns, {adc[row].begin(), adc[row].end()}};
    }
    write_streams(false);
}

void RecordWriter::end_record()
{
    write_streams(true);
    if (!waiting_.empty()) {
        refuse("{} has no place for channel {}", map_->file.path.string(), waiting_.begin()->first);
    }
}

void RecordWriter::write_streams(bool is_last)
{
    auto const is_there = [&](std::int32_t channel) { return waiting_.contains(channel); };
    for (int source = -1; auto const& [stream, places] : map_->streams) {
        ++source;
        bool const is_whole =
            std::ranges::all_of(places, [&](std::int32_t channel) { return channel < 0 || is_there(channel); });
        if ((!is_whole && !is_last) || std::ranges::none_of(places, is_there)) {
            continue;
        }
        FormatFacts const& facts = facts_of(stream.format);
        std::array<Row, StreamId::channels> taken{};
        std::array<std::span<std::int16_t const>, StreamId::channels> rows;
        for (int place = 0; place < StreamId::channels; ++place) {
            if (auto found = waiting_.extract(places[place])) {
                taken[place] = std::move(found.mapped());
                rows[place] = taken[place].samples;
                if (taken[place].tick_ns != static_cast<double>(facts.tick_ns)) {
                    refuse("raw files hold ticks of {} ns, not of {} (channel {} is in a {} stream)", facts.tick_ns,
                           taken[place].tick_ns, places[place], facts.name);
                }
            }
        }
        head_.stream = stream;
        write(fmt::format("TriggerRecord{:06}.0000/RawData/Detector_Readout_0x{:08x}_{}", number_, source, facts.name),
              make_fragment(head_, number_, rows));
    }
}

void RecordWriter::commit()
{
    {
        hdf5::Lock const lock;
        written(H5Fflush(**file_, H5F_SCOPE_GLOBAL));
        file_.reset();
    }
    output_.commit();
}

std::int64_t RecordWriter::written(std::int64_t result) const
{
    if (result < 0) {
        fail("{}: writing failed (HDF5: {})", output_.path().string(), hdf5::last_cause());
    }
    return result;
}

void RecordWriter::write(std::string const& name, Bytes fragment)
{
    hdf5::Lock const lock;
    std::array<hsize_t, 2> const shape = {fragment.size(), 1};
    hdf5::Handle const space(H5Screate_simple(shape.size(), shape.data(), nullptr));
    hdf5::Handle const links(H5Pcreate(H5P_LINK_CREATE));
    H5Pset_create_intermediate_group(*links, 1);
    hdf5::Handle const dataset(
        written(H5Dcreate2(**file_, name.c_str(), H5T_STD_I8LE, *space, *links, H5P_DEFAULT, H5P_DEFAULT)));
    written(H5Dwrite(*dataset, H5T_STD_I8LE, H5S_ALL, H5S_ALL, H5P_DEFAULT, fragment.data()));
}

} // namespace wirespeed::raw
