// A framework's module, which the framework calls from several threads at once, and a loop that stands in for the
// framework. Usage: framework_example DETECTOR ADC_FILE

#include <wirespeed/wirespeed.hpp>

#include <future>
#include <iostream>
#include <numeric>

namespace {

/// One for the whole job: its threads share the Processor, and so its plans, its model and its GPU.
class ChargeProducer {
  public:
    explicit ChargeProducer(std::string const& detector) : processor_({.detector = detector}) {}

    /// The event's electrons. `Samples::of` would view the framework's own array, without a copy.
    double produce(wirespeed::FrameInfo const& info, wirespeed::Samples const& adc)
    {
        wirespeed::ChargeFrame const frame = processor_.process(info, adc);
        return std::accumulate(frame.charge.begin(), frame.charge.end(), 0.0);
    }

  private:
    wirespeed::Processor processor_;
};

void run(std::string const& detector, std::filesystem::path const& input)
{
    ChargeProducer producer(detector);
    wirespeed::FrameReader reader(input);
    auto const start_event = [&]() -> std::future<double> {
        std::optional<wirespeed::StoredFrame> stored = reader.next();
        if (!stored) {
            return {};
        }
        return std::async(std::launch::async, [&producer, event = std::move(*stored)] {
            wirespeed::DenseFrame const frame = event.load();
            return producer.produce(frame.info, frame.samples);
        });
    };
    std::array schedules = {start_event(), start_event(), start_event(), start_event()};
    for (std::size_t event = 0; schedules[event % schedules.size()].valid(); ++event) {
        double const electrons = schedules[event % schedules.size()].get();
        schedules[event % schedules.size()] = start_event();
        std::cout << "event " << event << ": " << electrons << " electrons\n";
    }
}

} // namespace

int main(int argc, char** argv)
{
    if (argc != 3) {
        std::cerr << "Usage: framework_example DETECTOR ADC_FILE\n";
        return 2;
    }
    try {
        run(argv[1], argv[2]);
    } catch (std::exception const& error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
