#include "files/raw/record_writer.hpp"

#include "core/check.hpp"
#include "core/packed.hpp"
#include "files/raw/hdf5.hpp"
#include "io/raw/wib_eth.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace wirespeed::raw {
namespace {

constexpr std::uint64_t steps_per_second = 62'500'000;
constexpr std::uint64_t first_trigger = 1'700'000'000 * steps_per_second; // since 1970

std::map<std::int32_t, std::span<std::int16_t const>> rows_by_channel(FrameInfo const& info,
                                                                      MatrixView<std::int16_t const> adc)
{
    if (info.tick_ns != steps_per_tick * ns_per_step) {
        refuse("raw files hold ticks of {} ns, not of {}", steps_per_tick * ns_per_step, info.tick_ns);
    }
    std::map<std::int32_t, std::span<std::int16_t const>> rows;
    for (int row = 0; row < adc.rows(); ++row) {
        if (std::ranges::any_of(adc[row],
                                [](int sample) { return sample < 0 || sample >= 1 << Packet::sample_bits; })) {
            refuse("channel {} has a sample that does not fit {} bits", info.channels[row], Packet::sample_bits);
        }
        rows[info.channels[row]] = adc[row];
    }
    return rows;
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
        refuse("{}: a raw file needs a detector with a channel map, such as pdhd-data", path.string());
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

void RecordWriter::append(FrameInfo const& info, MatrixView<std::int16_t const> adc)
{
    std::map<std::int32_t, std::span<std::int16_t const>> waiting = rows_by_channel(info, adc);
    std::uint64_t const trigger = first_trigger + info.number * steps_per_second;
    std::uint64_t const begin = trigger + std::llround((info.time_ns + info.first_tick * info.tick_ns) / ns_per_step);
    for (int source = 0; auto const& [stream, places] : map_->streams) {
        std::array<std::span<std::int16_t const>, StreamId::channels> rows;
        std::ranges::transform(places, rows.begin(), [&](std::int32_t channel) {
            auto const found = waiting.extract(channel);
            return found ? found.mapped() : std::span<std::int16_t const>();
        });
        if (!std::ranges::all_of(rows, &std::span<std::int16_t const>::empty)) {
            write(
                fmt::format("TriggerRecord{:06}.0000/RawData/Detector_Readout_0x{:08x}_WIBEth", info.number, source),
                make_fragment({stream, 0, trigger, begin, begin + adc.columns() * steps_per_tick}, info.number, rows));
        }
        ++source;
    }
    if (!waiting.empty()) {
        refuse("{} has no place for channel {}", map_->file.path.string(), waiting.begin()->first);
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
