#include "runtime/gpu/staging.hpp"

#include "runtime/gpu/inputs.hpp"

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>
#include <utility>
#include <vector>

namespace wirespeed::gpu {
namespace {

/// The lines of an array as they lie in memory: its rows, or its ticks if it is in Fortran order.
Copy2d lines_of(Samples const& adc)
{
    std::size_t const size = size_of(adc.type);
    return adc.tick_stride == 1 ? Copy2d{size * adc.ticks, static_cast<std::size_t>(adc.rows), size * adc.row_stride}
                                : Copy2d{size * adc.rows, static_cast<std::size_t>(adc.ticks), size * adc.tick_stride};
}

} // namespace

Staging::Staging(Driver& driver)
    : driver_(driver), finished_(driver.new_event()), timeline_(driver), charge_(driver.new_charge_buffer())
{
}

void Staging::prepare(Chain const& chain, FrameJob const& job, FrameShape const& shape)
{
    rois_.reserve(sizeof(MaskWord) * chain.rows * word_count(slice_count(chain.length)), driver_.pinned_memory());
    reports_.reserve(shape.reports().bytes, driver_.pinned_memory());
    findings_.reserve(sizeof(std::uint16_t) * chain.rows * word_count(chain.length), driver_.pinned_memory());
    charge_place_ = charge_->reserve(charge_bytes(chain));
    result_ = {{rois_.as<MaskWord>(), shape.rows, shape.rois().columns()},
               nullptr,
               reports_.as<RowReport>(),
               {findings_.as<std::uint16_t>(), shape.rows, shape.segments()},
               chain.outputs};

    events_ = job.events;
    adc_ = job.adc.samples;
    transfers_.clear();
    if (!job.adc.packed && !adc_.is_on_card()) {
        transfers_.push_back({static_cast<std::byte const*>(adc_.data), 0, lines_of(adc_)});
    }
    write_lists(job, shape);
    pin_transfers(std::max(sent_samples(shape).bytes, size_of(adc_.type) * adc_.rows * chain.length));
}

void Staging::write_lists(FrameJob const& job, FrameShape const& shape)
{
    constexpr std::size_t list_granule = 128U << 10U; // so that slightly longer lists still fit
    lists_.reserve(round_up(sent_lists(shape).bytes, list_granule), driver_.pinned_memory());
    FrameLists const places = place_lists(shape, 0);
    *lists_.as<FrameHeader>(places.header) = {.charge = charge_place_.offset};
    std::ranges::copy(job.source_rows, lists_.as<int>(places.source_rows));
    if (shape.most_spans > 0) {
        std::ranges::copy(job.masked.starts, lists_.as<int>(places.span_starts));
        std::ranges::copy(job.masked.spans, lists_.as<TickSpan>(places.spans));
    }
    if (job.adc.packed) {
        lists_.as<FrameHeader>(places.header)->packets = static_cast<int>(job.adc.packed->packets.size());
        list_packets(*job.adc.packed, lists_.as<PlacedPacket>(places.packets));
    }
}

// Packets that follow one another in a block go in one transfer, with the headers between them.
void Staging::list_packets(PackedSamples const& packed, PlacedPacket* placed)
{
    std::vector<Packet> packets = packed.packets;
    std::ranges::sort(packets, {}, [](Packet const& packet) { return std::pair(packet.block, packet.offset); });
    int block = -1;
    Offset end = 0;
    for (Packet const& packet : packets) {
        Bytes const bytes = packed.bytes_of(packet);
        auto const gap = [&] {
            return static_cast<std::size_t>(bytes.data() - transfers_.back().source) -
                   transfers_.back().shape.line_bytes;
        };
        if (std::exchange(block, packet.block) != packet.block || gap() > most_packet_gap) {
            transfers_.push_back({bytes.data(), end, {0}});
        }
        Transfer& transfer = transfers_.back();
        Offset const start = transfer.target + (bytes.data() - transfer.source);
        end = start + bytes.size();
        transfer.shape.line_bytes = end - transfer.target;
        *placed++ = {static_cast<unsigned>(start / sizeof(unsigned)), packet.first_row, packet.first_tick,
                     packet.ticks};
    }
}

// The driver would stage pageable memory too, but with the stream held up.
void Staging::pin_transfers(std::size_t room)
{
    std::optional<Scope> scope;
    for (Transfer& transfer : transfers_) {
        if (driver_.is_pinned(transfer.source)) {
            continue;
        }
        if (!scope) {
            scope.emplace(events_, "pin");
            pinned_samples_.reserve(room, driver_.pinned_memory());
        }
        std::byte* const copy = pinned_samples_.data() + transfer.target;
        Copy2d const& shape = transfer.shape;
        for (std::size_t line = 0; line < shape.lines; ++line) {
            std::memcpy(copy + line * shape.line_bytes, transfer.source + line * shape.source_pitch, shape.line_bytes);
        }
        scope->count_bytes(shape.bytes());
        transfer = {copy, transfer.target, {shape.bytes()}};
    }
}

void Staging::send(Queue const& queue, Layout const& layout, CopyStream* copy_stream)
{
    Offset const start = layout.offset(sent_samples(layout.shape()));
    Copy2d const lines = lines_of(adc_);
    Pitched& samples = lists_.as<FrameHeader>()->samples;
    samples = {start, lines.line_bytes, static_cast<int>(lines.lines),
               static_cast<int>(lines.line_bytes / size_of(adc_.type))};
    if (adc_.is_on_card()) { // only in CUDA, where any address on the card is some offset from the arena
        samples.start = reinterpret_cast<Offset>(adc_.data) - reinterpret_cast<Offset>(queue.arena);
        samples.pitch = lines.source_pitch;
    }

    std::size_t const bytes = transfers_.empty() ? 0 : transfers_.back().target + transfers_.back().shape.bytes();
    auto const transfer_all = [&](Stream& stream, Address target) {
        for (Transfer const& transfer : transfers_) {
            stream.send(transfer.source, {target.buffer, target.offset + transfer.target}, transfer.shape);
        }
    };
    Scope const scope(events_, "copy in");
    timeline_.begin(scope.name(), bytes);
    Array<std::byte> const lists = sent_lists(layout.shape());
    queue.stream.send(lists_.data(), queue.at(layout.offset(lists)), {lists.bytes});
    if (copy_stream != nullptr && bytes > 0 && events_ == nullptr) { // the timeline would see only the lane's stream
        copy_stream->stream->wait_for(*copy_stream->taken);
        transfer_all(*copy_stream->stream, {copy_stream->landing.data()});
        copy_stream->stream->record(*copy_stream->arrived);
        queue.stream.wait_for(*copy_stream->arrived);
        queue.stream.copy({copy_stream->landing.data()}, queue.at(start), bytes);
        queue.stream.record(*copy_stream->taken);
    } else {
        transfer_all(queue.stream, queue.at(start));
    }
    timeline_.end();
}

void Staging::receive(Queue const& queue, Layout const& layout)
{
    Scope const scope(events_, "copy out");
    FrameShape const& shape = layout.shape();
    timeline_.begin(scope.name(), shape.rois().bytes);
    queue.stream.fetch(queue.at(layout.offset(shape.rois())), rois_.data(), {shape.rois().bytes});
    queue.stream.fetch(queue.at(layout.offset(shape.reports())), reports_.data(), {shape.reports().bytes});
    queue.stream.fetch(queue.at(layout.offset(shape.findings())), findings_.data(), {shape.findings().bytes});
    timeline_.end();
    queue.stream.record(*finished_);
}

PackedCharge Staging::wait()
{
    finished_->wait();
    result_.charge = charge_->fetch(result_);
    if (events_ != nullptr) { // the charge has crossed too, though not in this stream
        timeline_.count_bytes(lit_bytes(result_));
    }
    timeline_.report();
    return result_;
}

std::size_t charge_bytes(Chain const& chain)
{
    return sizeof(float) * chain.outputs * chain.rows * chain.length;
}

} // namespace wirespeed::gpu
