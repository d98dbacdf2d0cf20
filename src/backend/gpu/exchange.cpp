#include "backend/gpu/exchange.hpp"

#include <algorithm>
#include <cstring>

namespace wirespeed::gpu {

Exchange::Exchange(Driver& driver)
    : driver_(driver), finished_(driver.new_marker()), timeline_(driver), charge_(driver.new_charge_buffer())
{
}

void Exchange::prepare(Plan const& plan, FrameJob const& job)
{
    std::size_t const rows = plan.anode->rows;
    rois_.reserve(sizeof(MaskWord) * rows * word_count(slice_count(plan.length)), driver_.pinned_memory());
    reports_.reserve(sizeof(RowReport) * rows, driver_.pinned_memory());
    charge_place_ = charge_->reserve(charge_bytes(plan));
    result_ = {{rois_.as<MaskWord>(), plan.anode->rows, word_count(slice_count(plan.ticks_of(job.adc.ticks)))},
               nullptr,
               reports_.as<RowReport>()};
    write_row_order(plan, job.source_rows);
    events_ = job.events;
    adc_ = job.adc;
    if (!adc_.is_on_card() &&
        !driver_.is_pinned(adc_.data)) { // the driver would stage it too, but with the stream held up
        staged_.reserve(size_of(adc_.type) * adc_.rows * plan.length, driver_.pinned_memory());
        stage_samples();
    }
}

void Exchange::write_row_order(Plan const& plan, std::span<int const> source_rows)
{
    header_bytes_ = header_bytes(plan);
    header_.reserve(header_bytes_, driver_.pinned_memory());

    auto* const padded = header_.as<int>(sizeof(FrameHeader));
    std::fill_n(padded, plan.padded_rows(plane_count), -1);
    for (int plane = 0; plane < plane_count; ++plane) {
        for (GroupPlan const& group : plan.planes[plane].groups) {
            std::ranges::copy(
                source_rows.subspan(plan.planes[plane].first_row + group.group.first_row, group.group.rows),
                padded + plan.padded_rows(plane) + group.first_padded_row);
        }
    }
}

void Exchange::stage_samples()
{
    Scope scope(events_, "pin");
    FrameShape const shape(adc_);
    for (std::size_t line = 0; line < shape.lines(); ++line) {
        std::memcpy(staged_.data() + line * shape.line_bytes(),
                    static_cast<std::byte const*>(adc_.data) + line * strip_of(adc_).source_pitch, shape.line_bytes());
    }
    scope.count_bytes(shape.lines() * shape.line_bytes());
    adc_ = {staged_.data(),
            shape.type,
            shape.rows,
            shape.ticks,
            shape.by_rows ? shape.ticks : 1,
            shape.by_rows ? 1 : shape.rows};
}

void Exchange::write_header(FrameLayout const& layout)
{
    FrameShape const& shape = layout.shape;
    Lines given{layout.copied, shape.line_bytes(), shape.rows, shape.ticks};
    if (shape.on_card) { // an address is an offset into the null buffer
        given.start = reinterpret_cast<Offset>(adc_.data);
        given.pitch = strip_of(adc_).source_pitch;
    }
    if (!shape.by_rows) {
        std::swap(given.rows, given.columns);
    }
    Lines const transposed{layout.transposed, size_of(shape.type) * shape.ticks, shape.rows, shape.ticks};
    *header_.as<FrameHeader>() = {given, shape.by_rows ? given : transposed, charge_place_.offset};
}

void Exchange::send(Queue const& queue, FrameLayout const& layout, Copier* copier)
{
    Strip const strip = strip_of(adc_);
    Place const target = queue.at(layout.copied);
    Scope const scope(events_, "copy in");
    timeline_.begin(scope.name(), layout.shape.on_card ? 0 : strip.bytes());
    write_header(layout);
    queue.stream.send(header_.data(), queue.at(layout.header), {header_bytes_});
    if (copier != nullptr && events_ == nullptr) { // the timeline would see only the lane's stream
        copier->stream->await(*copier->taken);
        copier->stream->send(adc_.data, {copier->landing.data()}, strip);
        copier->stream->mark(*copier->arrived);
        queue.stream.await(*copier->arrived);
        queue.stream.copy({copier->landing.data()}, target, strip.bytes());
        queue.stream.mark(*copier->taken);
    } else if (!layout.shape.on_card) {
        queue.stream.send(adc_.data, target, strip);
    }
    timeline_.end();
}

void Exchange::receive(Queue const& queue, Offset rois, Offset reports)
{
    Scope const scope(events_, "copy out");
    std::size_t const bytes = result_.rois.flat().size_bytes();
    timeline_.begin(scope.name(), bytes);
    queue.stream.fetch(queue.at(rois), rois_.data(), {bytes});
    queue.stream.fetch(queue.at(reports), reports_.data(), {sizeof(RowReport) * result_.rois.rows()});
    timeline_.end();
    queue.stream.mark(*finished_);
}

PackedCharge Exchange::wait()
{
    finished_->wait();
    result_.charge = charge_->fetch(result_.rois.flat());
    if (events_ != nullptr) { // the charge has crossed too, though not in this stream
        timeline_.count_bytes(lit_bytes(result_.rois.flat()));
    }
    timeline_.report();
    return result_;
}

} // namespace wirespeed::gpu
