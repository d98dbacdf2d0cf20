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

constexpr std::size_t landing_alignment = 256;

/// The lines of an array as they lie in memory: its rows, or its ticks if it is in Fortran order.
Copy2d lines_of(Samples const& adc)
{
    std::size_t const size = size_of(adc.type);
    return adc.tick_stride == 1 ? Copy2d{size * adc.ticks, static_cast<std::size_t>(adc.rows), size * adc.row_stride}
                                : Copy2d{size * adc.rows, static_cast<std::size_t>(adc.ticks), size * adc.tick_stride};
}

} // namespace

Staging::Staging(Driver& driver)
    : driver_(driver), finished_(driver.new_event()), timeline_(driver), result_(driver.new_result_buffer())
{
}

void Staging::prepare(Chain const& chain, FrameJob const& job, FrameShape const& shape)
{
    result_place_ = result_->reserve(most_result_bytes(chain));
    rows_ = shape.rows;
    segments_ = shape.segments();
    outputs_ = chain.outputs;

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
    *lists_.as<FrameHeader>(places.header) = {.result = result_place_.offset};
    std::ranges::copy(job.source_rows, lists_.as<int>(places.source_rows));
    std::ranges::copy(job.row_order, lists_.as<int>(places.row_order));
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
    if (auto const place = [](Packet const& packet) { return std::pair(packet.block, packet.offset); };
        !std::ranges::is_sorted(packets, {}, place)) {
        std::ranges::sort(packets, {}, place);
    }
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
    Array<std::byte> const lists = sent_lists(layout.shape());
    Address const lists_place = queue.at(layout.offset(lists));
    Address const samples_place = queue.at(layout.offset(sent_samples(layout.shape())));
    std::size_t const bytes = transfers_.empty() ? 0 : transfers_.back().target + transfers_.back().shape.bytes();
    Scope const scope(events_, "copy in");
    timeline_.begin(scope.name(), bytes);
    if (copy_stream == nullptr) {
        note_samples(queue, adc_.is_on_card() ? Address{const_cast<void*>(adc_.data)} : samples_place);
        transfer(queue.stream, samples_place, lists_place, lists.bytes);
    } else { // the lists go this way too, or they would wait for the bus behind the next frame's samples
        Address const landed_lists{copy_stream->landing.data()};
        Address const landed_samples{copy_stream->landing.data(), round_up(lists.bytes, landing_alignment)};
        note_samples(queue, landed_samples);
        copy_stream->stream->wait_for(*copy_stream->taken);
        transfer(*copy_stream->stream, landed_samples, landed_lists, lists.bytes);
        copy_stream->stream->record(*copy_stream->arrived);
        queue.stream.wait_for(*copy_stream->arrived);
        queue.stream.copy(landed_lists, lists_place, lists.bytes);
    }
    timeline_.end();
}

// A place outside the arena needs `CardFacts::has_one_address_space`.
void Staging::note_samples(Queue const& queue, Address place)
{
    Copy2d const lines = lines_of(adc_);
    lists_.as<FrameHeader>()->samples = {
        reinterpret_cast<Offset>(place.buffer) - reinterpret_cast<Offset>(queue.arena) + place.offset,
        adc_.is_on_card() ? lines.source_pitch : lines.line_bytes, static_cast<int>(lines.lines),
        static_cast<int>(lines.line_bytes / size_of(adc_.type))};
}

void Staging::transfer(Stream& stream, Address samples, Address lists, std::size_t list_bytes) const
{
    for (Transfer const& part : transfers_) {
        stream.send(part.source, {samples.buffer, samples.offset + part.target}, part.shape);
    }
    stream.send(lists_.data(), lists, {list_bytes});
}

PackedCharge Staging::wait(bool is_eager)
{
    is_eager ? finished_->wait_eagerly() : finished_->wait();
    ResultTotals const totals = *reinterpret_cast<ResultTotals const*>(result_->fetch(sizeof(ResultTotals)));
    ResultLayout const layout(rows_, segments_, outputs_);
    if (events_ != nullptr) { // the last step is the one that sends them
        timeline_.count_bytes(layout.bytes(totals) - (layout.charge - layout.findings));
    }
    timeline_.report();
    return PackedCharge::in(result_->fetch(layout.bytes(totals)), rows_, segments_, outputs_);
}

std::size_t landing_bytes(FrameShape const& shape)
{
    return round_up(sent_lists(shape).bytes, landing_alignment) + sent_samples(shape).bytes;
}

// A further ROI in a row takes less room than the gap before it frees.
std::size_t most_result_bytes(Chain const& chain)
{
    static_assert(sizeof(Roi) < sizeof(float) * ticks_per_slice);
    return ResultLayout(chain.rows, word_count(chain.length), chain.outputs)
        .bytes({.rois = chain.rows, .samples = chain.rows * chain.length});
}

} // namespace wirespeed::gpu
