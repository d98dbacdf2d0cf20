#include "bench/rotation.hpp"

#include "core/check.hpp"
#include "files/raw/record.hpp"

namespace wirespeed::bench {

Rotation::Rotation(Recipe const& recipe, Processor const& processor, std::pmr::memory_resource* memory)
{
    FrameReader reader(recipe.input, {.channel_map = processor.read_channel_map()});
    std::optional<StoredFrame> stored = reader.next();
    if (!stored) {
        refuse("{} has no frame", recipe.input.string());
    }
    if (stored->record() == nullptr) {
        add_shifted(stored->load(), recipe, memory);
        return;
    }
    if (recipe.lengthen > 1 || recipe.lengths > 1 || recipe.c_order) {
        refuse("packed fragments cannot be given another length or order");
    }
    for (; stored && size() < recipe.variants; stored = reader.next()) {
        add_packed(*stored->record(), memory);
    }
}

PendingFrame Rotation::submit(int index, Processor& processor) const
{
    Frame const& frame = frames_[index];
    return std::visit([&](auto const& samples) { return processor.submit(frame.info, samples); }, frame.samples);
}

void Rotation::add_shifted(DenseFrame const& frame, Recipe const& recipe, std::pmr::memory_resource* memory)
{
    int const rows = frame.samples.rows;
    int const ticks = frame.samples.ticks * recipe.lengthen + recipe.lengths - 1;
    std::vector<Samples> copies;
    for (int variant = 0; variant < recipe.variants; ++variant) {
        auto* const values = storage_.emplace_back(sizeof(std::int16_t) * rows * ticks, memory).as<std::int16_t>();
        Samples const& samples = copies.emplace_back(
            Samples{values, SampleType::int16, rows, ticks, recipe.c_order ? ticks : 1, recipe.c_order ? 1 : rows});
        for (int tick = 0; tick < ticks; ++tick) {
            int const source = (tick + variant * frame.samples.ticks / recipe.variants) % frame.samples.ticks;
            for (int row = 0; row < rows; ++row) {
                values[row * samples.row_stride + tick * samples.tick_stride] =
                    static_cast<std::int16_t>(frame.samples.at(row, source));
            }
        }
    }
    for (int index = 0; index < (recipe.lengths > 1 ? recipe.lengths : recipe.variants); ++index) {
        int const shortening = recipe.lengths > 1 ? 2 * index : 0;
        frames_.push_back({frame.info, copies[index % recipe.variants].tick_range(0, ticks - shortening)});
    }
}

void Rotation::add_packed(raw::Record const& record, std::pmr::memory_resource* memory)
{
    raw::OpenRecord const open(record);
    raw::LoadedPart loaded = open.load(open.index().parts([](int /*channel*/) { return 0; }).at(0), memory);
    storage_.push_back(std::move(loaded.bytes));
    frames_.push_back({loaded.frame.info, loaded.frame.samples});
}

} // namespace wirespeed::bench
