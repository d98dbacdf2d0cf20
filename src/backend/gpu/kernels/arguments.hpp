#pragma once

/// What the host gives each kernel. It is read as C++ and as OpenCL C, which allows no bool and no size_t here.
/// Places are in the arena unless a comment says that they are in the kernel's other buffer.
// NOLINTBEGIN(modernize-use-using, modernize-avoid-c-arrays)
namespace wirespeed::gpu {

/// Bytes from the start of a buffer.
typedef unsigned long Offset;

/// A [row][column] array.
struct Lines {
    Offset start;
    Offset pitch; ///< bytes from one row to the next
    int rows;
    int columns;
};

/// What changes from frame to frame, kept out of the arguments so that recorded launches can be replayed.
/// An `int` for each padded row follows it: its row among the samples, or -1.
struct FrameHeader {
    Lines given;   ///< the samples as they came, in the other buffer; a line is a tick if they are in Fortran order
    Lines by_rows; ///< the same, or their transpose
    Offset charge; ///< in the other buffer
};

/// One plane's rows, less their medians.
struct CentredRows {
    Offset header;
    Lines padded;       ///< floats, with the groups' padding rows; a column for each recorded tick
    Offset padded_rows; ///< in the other buffer: where each row of the plane is among those
    Offset source_rows; ///< for each padded row
    Offset reports;
    Offset quietest; ///< the roughness of each row in its quietest segment,
    Offset loudest;  ///< and in its loudest
    int rows;
    int length; ///< of a row with the zeros after it
};

struct ScreeningPass {
    CentredRows plane;
    float dead_below;
    float noisy_above;
};

/// The three tables are a BoardTable's, in the other buffer.
struct RemovalPass {
    CentredRows plane;
    Lines boards;
    Offset board_of_row;
    Offset sorting;
    Lines common;  ///< [board][recorded tick]
    Lines strays;  ///< a mask of the same: where signal is likely
    Offset slopes; ///< for each row
    int comparisons;
    float protection_sigmas;
    float least_protection;
    float most_protection;
    int protection_ticks;
};

struct KernelPass {
    Lines spectrum;
    Lines factors; ///< in the other buffer; even in the row frequency, so it has half the rows
};

struct FilterPass {
    Lines padded;       ///< spectra in time, with the groups' padding rows; a column for each of the plan's bins
    Offset padded_rows; ///< these two are in the other buffer
    Offset filter;
    Lines target;
    int slices; ///< for folding: the length of the signal that it gives
};

struct TruncationPass {
    Lines spectra;
    int length;
    float scale;
};

struct MaximumPass {
    Lines waveforms;
    Lines slices;
};

struct ThresholdPass {
    Lines slices;
    Lines tight;
    Offset reports;

    float factor;
    float offset;
};

/// The driver is the plane before the target. Its CellTable is in the other buffer.
struct CoincidencePass {
    Offset starts;
    Offset partners;
    Lines driver;
    Lines third;
    Lines seen;
};

struct ChargePass {
    Offset header;
    Lines gauss;      ///< the plane's rows, with a column for each tick of the frame
    Lines rois;       ///< of the whole anode
    Offset row_ticks; ///< for each row of the anode; the planes before this one have filled theirs
    int first_row;
    int slices;
    int anchor_ticks;
    int clips_negative;
};

/// A network's channels come in eights, so that kernels move whole vectors.
enum { octet_size = 8 };

/// The next four are a PlacedTensor, a Resampling, a PlacedSource and an Activation.
struct Tensor {
    Offset start;
    int height;
    int width;
    int channels;
};

enum { as_stored, by_max_pool, by_nearest, by_bilinear, by_bilinear_corners };

struct Source {
    Tensor tensor;
    int resampling;
    int height; ///< once resampled
    int width;
    int top;
    int left;
    int whole_height;
    int whole_width;
    int first_row;
};

struct Response {
    float low;
    float high;
    float slope;
    float offset;
    int gates;
};

enum { no_addend, adds_addend, multiplies_by_addend };

/// What every step of a network ends with: output = response(values + addend).
struct Ending {
    int combination;
    Source addend;
    Response response;
    Tensor output;
};

/// As FeatureKind.
enum { slices_feature, tight_feature, mp2_feature, mp3_feature };

struct FeatureSource {
    Lines slices;
    int kind;
    float scale;
};

/// One octet of the network's input.
struct FeaturePass {
    FeatureSource sources[octet_size];
    Lines tight;
    Lines seen;
    Tensor input;
    int count;
    int first_channel;
    int slices;
};

/// A PlacedLogits from `first_row` onwards.
struct LogitPass {
    Tensor tensor;
    Lines target; ///< a mask, or floats in the other buffer
    int block;
    int row_step;
    int slice_step;
    int first_row;
    int slices;
    float cut;
};

/// One source's share of a step's channels.
struct ScalingPass {
    Source source;
    Ending ending;
    Offset scale; ///< these two are in the other buffer
    Offset shift;
    int scales; ///< or else they are not read
    int first_channel;
};

struct ConvolutionPass {
    Source source;
    Ending ending;
    Offset weights; ///< these two are in the other buffer
    Offset bias;
    int height; ///< of the source, as it is seen
    int width;
    int taps_down;
    int taps_across;
    int stride_down;
    int stride_across;
    int padding_top;
    int padding_left;
};

/// Blocks that share the sums over an image. These are added in a fixed order, so the result repeats to the bit.
enum { image_parts = 1024 };

struct MomentsPass {
    Tensor image;
    Offset moments;      ///< [channel][part]: a sum and a sum of squares
    Offset result;       ///< the means as a pixel; or the scales that normalise the image, then the shifts
    Offset learnt_scale; ///< these two are in the other buffer
    Offset learnt_shift;
    int octets_per_block;
    float epsilon;
};

/// The side of the square of samples that a block transposes, and the words of a mask that it seeks coincidences in.
enum { transpose_tile = 64, words_per_block = 32 };

} // namespace wirespeed::gpu
// NOLINTEND(modernize-use-using, modernize-avoid-c-arrays)
