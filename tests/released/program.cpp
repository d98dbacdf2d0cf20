// Written against the first release. It must go on compiling and running as it is.

#include <wirespeed/wirespeed.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

int main()
{
    wirespeed::Options options;
    options.detector = "builtin";
    options.device = "cpu";
    options.gpu.streams = 1;
    wirespeed::Processor processor(options);

    wirespeed::FrameInfo info;
    info.channels = processor.channels();
    wirespeed::Matrix<std::int16_t> const adc(static_cast<int>(info.channels.size()), 40);
    wirespeed::Samples const samples = wirespeed::Samples::of(adc.view());
    processor.check(info, samples);
    std::vector<wirespeed::AdcFrame> const batch = {{info, samples}};
    bool const is_same = processor.process_batch(batch).front() == processor.process(info, samples);

    wirespeed::FrameWriter writer("adc.npz");
    writer.append(writer.encode(info, samples));
    writer.commit();
    wirespeed::FileJob job;
    job.inputs = {"adc.npz"};
    job.output = "charge.npz";
    int const frames = wirespeed::process_files(processor, job).frames;

    std::printf("%d %d\n", wirespeed::FrameReader("charge.npz").next().value().load().samples.rows,
                is_same ? frames : 0);
}
