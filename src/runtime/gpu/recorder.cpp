#include "runtime/gpu/recorder.hpp"

#include "core/fft.hpp"
#include "runtime/gpu/write_check.hpp"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

namespace wirespeed::gpu {
namespace {

template <class T>
FftShape::Layout along_rows(Pitched const& array)
{
    return {1, static_cast<int>(array.pitch / sizeof(T))};
}

FftShape::Layout down_columns(Pitched const& array)
{
    return {static_cast<int>(array.pitch / sizeof(Complex)), 1};
}

} // namespace

void Recorder::real_forward(int length, Pitched const& source, Pitched const& target)
{
    transform({FftShape::real_forward, length, source.rows, along_rows<float>(source), along_rows<Complex>(target)},
              source.start, target.start);
}

void Recorder::real_inverse(int length, Pitched const& source, Pitched const& target)
{
    transform({FftShape::real_inverse, length, source.rows, along_rows<Complex>(source), along_rows<float>(target)},
              source.start, target.start);
}

void Recorder::across_rows(FftShape::Kind direction, Pitched const& array)
{
    transform({direction, array.rows, array.columns, down_columns(array), down_columns(array)}, array.start,
              array.start);
}

void Recorder::transform(FftShape const& shape, Offset source, Offset target)
{
    std::shared_ptr<Fft const> const fft = resources_.ffts.get(shape, [&] { return resources_.driver.new_fft(shape); });
    fft_work_bytes_ = std::max(fft_work_bytes_, fft->work_size());
    add([fft, source, target, work = fft_work_](Queue const& queue) { fft->run(queue, source, target, *work); });
}

void Recorder::copy(Pitched const& source, Pitched const& target)
{
    add([=](Queue const& queue) {
        queue.stream.copy(queue.at(source.start), queue.at(target.start), source.rows * source.pitch);
    });
}

PlacedNetwork Recorder::place_network(Extent image)
{
    Network const& network = resources_.network.value();
    Network::Sized sized = network.lay_out(image, network_room_);
    network_bytes_ = sized.bytes();
    return {network, std::move(sized), take_scratch(network_bytes_)};
}

Offset Recorder::take_scratch(std::size_t bytes)
{
    bytes = round_up(bytes, 256);
    scratch_bytes_ += bytes;
    return std::exchange(*fft_work_, *fft_work_ + bytes);
}

Recording::Recording(Resources& resources, Chain const& chain, Tables const& tables, FrameShape const& shape,
                     std::size_t most_bytes)
    : layout(chain, shape, {sent_lists(shape), sent_samples(shape)}), commands(layout.step_count()),
      graphs(resources.network && resources.network->model().runtime
                 ? std::make_unique<GraphCache>() // a graph cannot wait for the host
                 : resources.driver.new_graph_cache())
{
    std::size_t network_room = most_bytes;
    std::vector<std::size_t> scratch(layout.step_count());
    auto const record = [&] { // returns the bytes of the largest network
        std::size_t largest = 0;
        for (int step = 0; step < layout.step_count(); ++step) {
            Recorder recorder(resources, tables, layout, step, network_room);
            layout.step(step).record(recorder);
            scratch[step] = recorder.scratch_bytes();
            largest = std::max(largest, recorder.network_bytes());
            commands[step] = std::move(recorder).commands();
        }
        return largest;
    };
    while (true) {
        std::size_t const largest = record();
        layout = Layout(chain, shape, {sent_lists(shape), sent_samples(shape)}, scratch,
                        resources.checks_writes ? WriteCheck::guard_bytes : 0);
        if (layout.bytes() <= most_bytes || largest > network_room || largest == 0) {
            break;
        }
        network_room = largest - std::min(largest, layout.bytes() - most_bytes);
    }
    // To run the planes side by side is not worth much memory, which only a large network takes, and that fills the
    // card anyway.
    if (Layout forked(chain, shape, {sent_lists(shape), sent_samples(shape)}, scratch, 0, true);
        graphs->has_branches() && !resources.checks_writes && forked.bytes() <= most_bytes &&
        5 * forked.bytes() <= 8 * layout.bytes()) {
        layout = std::move(forked);
    }
    record(); // with every place known
}

} // namespace wirespeed::gpu
