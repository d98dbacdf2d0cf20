#include "backend/cuda/exchange.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace wirespeed::cuda {
namespace {

bool is_pageable(void const* data)
{
    cudaPointerAttributes attributes{};
    check(cudaPointerGetAttributes(&attributes, data), "asking where the frame is");
    return attributes.type == cudaMemoryTypeUnregistered;
}

/// Bytes from one line to the next.
std::size_t pitch_of(Samples const& adc)
{
    return size_of(adc.type) * (FrameShape(adc).by_rows ? adc.row_stride : adc.tick_stride);
}

} // namespace

void Exchange::prepare(Plan const& plan, FrameJob const& job)
{
    std::size_t const rows = plan.anode->rows;
    rois_.reserve(sizeof(MaskWord) * rows * word_count(slice_count(plan.length)), pinned_memory());
    reports_.reserve(sizeof(RowReport) * rows, pinned_memory());
    charge_.reserve(sizeof(float) * rows * plan.length, pinned_memory());
    result_ = {{rois_.as<MaskWord>(), plan.anode->rows, word_count(slice_count(plan.ticks_of(job.adc.ticks)))},
               charge_.as<float>(),
               reports_.as<RowReport>()};
    write_header(plan, job.source_rows);
    events_ = job.events;
    adc_ = job.adc;
    if (is_pageable(adc_.data)) { // the driver would stage it too, but with the stream held up
        staged_.reserve(size_of(adc_.type) * adc_.rows * plan.length, pinned_memory());
        stage_samples();
    }
}

void Exchange::write_header(Plan const& plan, std::span<int const> source_rows)
{
    header_bytes_ = header_bytes(plan);
    header_.reserve(header_bytes_, pinned_memory());
    *header_.as<FrameHeader>() = {charge_.as<float>()};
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
                    static_cast<std::byte const*>(adc_.data) + line * pitch_of(adc_), shape.line_bytes());
    }
    scope.count_bytes(shape.lines() * shape.line_bytes());
    adc_ = {staged_.data(),
            shape.type,
            shape.rows,
            shape.ticks,
            shape.by_rows ? shape.ticks : 1,
            shape.by_rows ? 1 : shape.rows};
}

void Exchange::copy_samples_to(void* target, cudaStream_t stream) const
{
    std::size_t const lines = FrameShape(adc_).lines();
    std::size_t const line_bytes = FrameShape(adc_).line_bytes();
    check(pitch_of(adc_) == line_bytes || lines == 1
              ? cudaMemcpyAsync(target, adc_.data, lines * line_bytes, cudaMemcpyDefault, stream)
              : cudaMemcpy2DAsync(target, line_bytes, adc_.data, pitch_of(adc_), line_bytes, lines, cudaMemcpyDefault,
                                  stream),
          "copying the frame");
}

void Exchange::send(cudaStream_t stream, FrameLayout const& layout, Buffer const& arena, Copier* copier)
{
    constexpr std::string_view action = "copying the frame";
    std::size_t const bytes = layout.shape.lines() * layout.shape.line_bytes();
    void* const target = arena.as<void>(layout.copied);
    Scope const scope(events_, "copy in");
    timeline_.begin(scope.name(), bytes);
    check(cudaMemcpyAsync(arena.as<void>(layout.header), header_.data(), header_bytes_, cudaMemcpyHostToDevice, stream),
          "copying the row order");
    if (copier == nullptr || events_ != nullptr) { // the timeline sees only the lane's stream
        copy_samples_to(target, stream);
    } else {
        check(cudaStreamWaitEvent(copier->stream.get(), copier->taken.get()), action);
        copy_samples_to(copier->landing.data(), copier->stream.get());
        check(cudaEventRecord(copier->arrived.get(), copier->stream.get()), action);
        check(cudaStreamWaitEvent(stream, copier->arrived.get()), action);
        check(cudaMemcpyAsync(target, copier->landing.data(), bytes, cudaMemcpyDeviceToDevice, stream), action);
        check(cudaEventRecord(copier->taken.get(), stream), action);
    }
    timeline_.end();
}

void Exchange::receive(cudaStream_t stream, MaskWord const* rois, RowReport const* reports)
{
    Scope const scope(events_, "copy out");
    std::size_t const bytes = result_.rois.flat().size_bytes();
    timeline_.begin(scope.name(), bytes);
    check(cudaMemcpyAsync(rois_.data(), rois, bytes, cudaMemcpyDeviceToHost, stream), "copying the ROIs");
    check(cudaMemcpyAsync(reports_.data(), reports, sizeof(RowReport) * result_.rois.rows(), cudaMemcpyDeviceToHost,
                          stream),
          "copying the thresholds");
    timeline_.end();
    check(cudaEventRecord(finished_.get(), stream), "finishing the frame");
}

PackedCharge Exchange::wait()
{
    check(cudaEventSynchronize(finished_.get()), "processing the frame");
    if (events_ != nullptr) { // the charge has crossed too, though not by a copy
        for (MaskWord const word : result_.rois.flat()) {
            timeline_.count_bytes(sizeof(float) * ticks_per_slice * std::popcount(word));
        }
    }
    timeline_.report();
    return result_;
}

} // namespace wirespeed::cuda
