// Times a steady stream of frames, from ADC in host memory to ROIs with their charge in host memory, and prints JSON.

#include "bench/rotation.hpp"
#include "bench/yardstick.hpp"
#include "cli/commands.hpp"
#include "core/check.hpp"
#include "files/frame_writer.hpp"
#include "files/trace.hpp"
#include "runtime/device.hpp"

#include <algorithm>
#include <deque>
#include <future>

namespace wirespeed::bench {
namespace {

using Json = nlohmann::ordered_json;
using Milliseconds = std::chrono::duration<double, std::milli>;

struct Arguments {
    Options options;
    Rotation::Recipe rotation;
    std::filesystem::path result;
    int frames = 300;
    int repeats = 5;
    bool steady_only = false;
    bool yardstick = false;
};

/// The frames, and what each gave the first time.
class Stream {
  public:
    Stream(Processor& processor, Arguments const& arguments, std::pmr::memory_resource* memory)
        : processor_(processor), frames_(arguments.rotation, processor, memory)
    {
        for (int index = 0; index < frames_.size(); ++index) {
            expected_.push_back(frames_.submit(index, processor).get());
        }
    }

    ChargeFrame const& first_result() const { return expected_.front(); }

    /// Milliseconds for each frame, with one thread that keeps so many under way. Every result must equal the first
    /// one for its frame.
    double run(int frames, int in_flight)
    {
        Clock::time_point const start = Clock::now();
        std::deque<PendingFrame> pending;
        for (int submitted = 0, done = 0; done < frames; ++done) {
            for (; submitted < std::min(frames, done + in_flight); ++submitted) {
                pending.push_back(frames_.submit(submitted % frames_.size(), processor_));
            }
            check(pending.front().get(), done);
            pending.pop_front();
        }
        return Milliseconds(Clock::now() - start).count() / frames;
    }

    /// The same with several threads, each of which waits for its own frame.
    double run_on_threads(int frames, int callers)
    {
        Clock::time_point const start = Clock::now();
        std::vector<std::future<double>> all(callers);
        std::ranges::generate(all,
                              [&] { return std::async(std::launch::async, &Stream::run, this, frames / callers, 1); });
        std::ranges::for_each(all, &std::future<double>::get);
        return Milliseconds(Clock::now() - start).count() / (frames - frames % callers);
    }

    /// Milliseconds from a frame's submission to its result, with no other under way. The check comes after.
    double run_alone(int frames, int /*in_flight*/)
    {
        Milliseconds total{};
        for (int frame = 0; frame < frames; ++frame) {
            Clock::time_point const start = Clock::now();
            ChargeFrame const result = frames_.submit(frame % frames_.size(), processor_).get();
            total += Clock::now() - start;
            check(result, frame);
        }
        return total.count() / frames;
    }

    Json measure(int frames, int in_flight, int repeats, double (Stream::*way)(int, int) = &Stream::run)
    {
        run(1 + 8 * (in_flight - 1), in_flight); // makes every workspace and graph
        std::vector<double> times(repeats);
        std::ranges::generate(times, [&] { return (this->*way)(frames, in_flight); });
        std::ranges::sort(times);
        return {{"median", times[times.size() / 2]}, {"least", times.front()}, {"most", times.back()}};
    }

  private:
    void check(ChargeFrame const& result, int frame) const
    {
        if (result != expected_[frame % frames_.size()]) {
            fail("frame {} differs from the first result for the same samples", frame);
        }
    }

    Processor& processor_;
    Rotation frames_;
    std::vector<ChargeFrame> expected_;
};

Json time_frames(Arguments const& arguments)
{
    Processor processor(arguments.options);
    bool const on_gpu = !processor.device().is_cpu();
    int const in_flight = on_gpu ? processor.frames_in_flight() : 1;
    Stream stream(processor, arguments, processor.host_memory());
    Json figures = {{"device", processor.device().product()},
                    {"threads", processor.threads().count()},
                    {"frame_time_ms", on_gpu ? stream.measure(arguments.frames, in_flight + 2, arguments.repeats,
                                                              &Stream::run_on_threads)
                                             : stream.measure(arguments.frames, 1, arguments.repeats)}};
    if (on_gpu && !arguments.steady_only) {
        int const few = divide_up(arguments.frames, 10);
        figures["latency_ms"] = stream.measure(few, 1, 3, &Stream::run_alone);
        figures["one_thread_frame_time_ms"] = stream.measure(arguments.frames, in_flight, 3);
        figures["pageable_frame_time_ms"] = Stream(processor, arguments, std::pmr::get_default_resource())
                                                .measure(arguments.frames, in_flight + 2, 1, &Stream::run_on_threads);
    }
    if (!arguments.result.empty()) {
        FrameWriter writer(arguments.result);
        writer.append(writer.encode(stream.first_result()));
        writer.commit();
    }
    return figures;
}

/// With one frame at a time, so that no stage waits for another frame's.
Json time_stages(Arguments arguments)
{
    struct Gate final : EventSink {
        void record(Event event) override { is_open ? trace.record(std::move(event)) : void(); }
        bool is_open = false;
        Trace trace;
    } gate;
    arguments.options.events = &gate;
    arguments.rotation.variants = 1;
    Processor processor(arguments.options);
    Stream stream(processor, arguments, processor.host_memory());
    gate.is_open = true;
    stream.run(divide_up(arguments.frames, 10), 1);

    Json stages;
    bool const on_gpu = !processor.device().is_cpu();
    for (Trace::Total const& total : gate.trace.totals()) {
        if (total.on_device == on_gpu || total.name == "collect") {
            stages[total.name] = Milliseconds(total.duration).count() / divide_up(arguments.frames, 10);
        }
    }
    return stages;
}

int run(int argc, char** argv)
{
    Arguments arguments;
    CLI::App program("Time a steady stream of frames");
    program.add_option("input", arguments.rotation.input, "A frame file, or a raw file whose fragments stay packed")
        ->required();
    program.add_option("--result", arguments.result, "Where to write the first frame's charge");
    program.add_option("--frames", arguments.frames, "In each timed run")->check(CLI::PositiveNumber);
    program.add_option("--repeats", arguments.repeats, "Timed runs")->check(CLI::PositiveNumber);
    program.add_option("--variants", arguments.rotation.variants, "Frames to rotate among")->check(CLI::PositiveNumber);
    program.add_option("--lengthen", arguments.rotation.lengthen, "Repeat the frame in time")
        ->check(CLI::PositiveNumber);
    program.add_option("--lengths", arguments.rotation.lengths, "Rotate among frames of this many lengths")
        ->check(CLI::Range(1, 1000));
    program.add_flag("--steady-only", arguments.steady_only, "Leave out latency, pageable memory and stages");
    program.add_flag("--c-order", arguments.rotation.c_order, "Rather than Fortran order, which Wire-Cell writes");
    program.add_flag("--yardstick", arguments.yardstick, "Measure the CPU's yardstick too");
    cli::add_chain_options(program, arguments.options);
    CLI11_PARSE(program, argc, argv);

    Json figures = time_frames(arguments);
    if (!arguments.steady_only) {
        figures["stages_ms"] = time_stages(arguments);
    }
    if (arguments.yardstick) {
        figures["yardstick_ms"] = yardstick_ms();
    }
    fmt::print("{}\n", figures.dump());
    return 0;
}

} // namespace
} // namespace wirespeed::bench

int main(int argc, char** argv)
{
    try {
        return wirespeed::bench::run(argc, argv);
    } catch (std::exception const& error) {
        std::fprintf(stderr, "error: %s\n", error.what());
        return 1;
    }
}
