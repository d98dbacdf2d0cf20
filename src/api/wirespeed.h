/* Wirespeed's C interface: ADC traces in, charge out. Link with -lwirespeed_engine, or CMake's wirespeed::c.
 *
 * A program built with this header runs with every later library. Functions are only added, and `wirespeed_charge`
 * only grows at its end. No exception leaves the library.
 *
 * Any number of threads may use one engine at once. A frame or a result is for one thread at a time. */
#ifndef WIRESPEED_H
#define WIRESPEED_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C */

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* It rises when something is added. */
#define WIRESPEED_INTERFACE_VERSION 1

typedef int32_t wirespeed_status;
enum {
    WIRESPEED_OK = 0,
    WIRESPEED_FAILED = 1,    /* not for the input's sake: a lost device, too little memory */
    WIRESPEED_BAD_INPUT = 2, /* this frame is refused; the engine goes on */
    WIRESPEED_BAD_SETUP = 3  /* the options are at fault, so no frame would fare better */
};

typedef struct wirespeed_engine wirespeed_engine;
typedef struct wirespeed_frame wirespeed_frame;
typedef struct wirespeed_result wirespeed_result;

/* A region of interest (ROI): consecutive ticks of one row in which there is charge. */
typedef struct wirespeed_roi {
    int32_t row;
    int32_t first_column;
    int32_t ticks;
} wirespeed_roi;

/* Ticks of one channel that are not to be trusted. They count as traces' ticks do. */
typedef struct wirespeed_span {
    int32_t channel;
    int32_t first_tick;
    int32_t end_tick; /* one past the last */
} wirespeed_span;

typedef struct wirespeed_mask {
    char const* name; /* such as "bad" */
    size_t span_count;
    wirespeed_span const* spans;
} wirespeed_mask;

/* A view of a result. Column j lies at time_ns + (first_tick + j) * tick_ns. Charge is in electrons per tick, and is
 * zero outside the ROIs. */
typedef struct wirespeed_charge {
    double time_ns;
    double tick_ns;
    int32_t number;
    int32_t first_tick;
    int32_t ticks;

    int32_t rows;
    int32_t const* channels; /* for each row, ascending: all those of each anode that the frame touched */
    float const* thresholds; /* for each row: where its first ROIs were cut */
    float const* noise;      /* for each row: its RMS, or 0 if it is masked. Null without the option "wiener" */

    size_t roi_count;
    wirespeed_roi const* rois; /* by row, then by column */
    size_t sample_count;
    float const* gauss;  /* the samples of the ROIs, one after another */
    float const* wiener; /* the same under the sharper Wiener filter. Null without the option "wiener" */

    size_t mask_count;
    wirespeed_mask const* masks; /* those given, and those found */
    size_t warning_count;
    char const* const* warnings; /* why the result may be wrong */
} wirespeed_charge;

/* The library's WIRESPEED_INTERFACE_VERSION, and its release, such as "0.1.0". */
int32_t wirespeed_interface_version(void);
char const* wirespeed_version(void);

/* Why this thread's last failed call failed. It lasts until the thread's next failure. */
char const* wirespeed_last_error(void);

/* Sends the process's warnings to `callback`, from one thread at a time. With null, they go to standard error. */
void wirespeed_on_warning(void (*callback)(void* context, char const* message), void* context);

/* `options` is a JSON object, such as {"detector": "pdhd", "device": "cpu"}, or null for the defaults. Its keys are
 * detector, anode, preset, model, device, precision, wiener, threads, gpu_memory_bytes, streams, copy_streams and
 * frames_in_flight. They mean what the options of `wirespeed process` do. */
wirespeed_status wirespeed_engine_create(char const* options, wirespeed_engine** engine);
void wirespeed_engine_destroy(wirespeed_engine* engine);

/* JSON that lasts as long as the engine: the version, the settings, the device, and the hashes of the data files. */
char const* wirespeed_engine_provenance(wirespeed_engine const* engine);

/* The number of the anode that a channel belongs to. */
wirespeed_status wirespeed_engine_anode_of(wirespeed_engine const* engine, int32_t channel, int32_t* anode);

/* An empty frame, in which tick t lies at time_ns + t * tick_ns. */
wirespeed_status wirespeed_frame_create(int32_t number, double time_ns, double tick_ns, wirespeed_frame** frame);
void wirespeed_frame_destroy(wirespeed_frame* frame);

/* Adds consecutive ADC counts of one channel. They are borrowed until the frame has been processed. Traces may come in
 * any order, and a channel may have several that do not overlap. The ticks that a channel lacks are masked as "bad". */
wirespeed_status wirespeed_frame_add_int16(wirespeed_frame* frame, int32_t channel, int32_t first_tick, size_t ticks,
                                           int16_t const* adc);
wirespeed_status wirespeed_frame_add_float(wirespeed_frame* frame, int32_t channel, int32_t first_tick, size_t ticks,
                                           float const* adc);

/* Samples under the mask "bad" are not used. Any other mask passes through to the result. */
wirespeed_status wirespeed_frame_add_mask(wirespeed_frame* frame, char const* name, wirespeed_span span);

wirespeed_status wirespeed_process(wirespeed_engine* engine, wirespeed_frame const* frame, wirespeed_result** result);

/* The same for one trigger's WIBEth or TDEEth fragments, as the data acquisition writes them. `sizes` are in bytes.
 * The result's number is 0, and its time counts from the trigger. */
wirespeed_status wirespeed_process_fragments(wirespeed_engine* engine, size_t count, void const* const* fragments,
                                             size_t const* sizes, wirespeed_result** result);

/* It lasts as long as the result, which may outlive its engine and its frame. */
wirespeed_charge const* wirespeed_result_charge(wirespeed_result const* result);
void wirespeed_result_destroy(wirespeed_result* result);

#ifdef __cplusplus
}
#endif

/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
