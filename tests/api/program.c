/* A C99 program that knows only wirespeed.h. Every later release must run it unchanged. */

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wirespeed.h>

#define EXPECT(claim) expect(claim, #claim, __LINE__)

enum { channels = 2560, ticks = 400, first_tick = 100, collection_channel = 1800, pulse_tick = 200 };

static int16_t adc[channels][ticks];

static void expect(int holds, char const* claim, int line)
{
    if (!holds) {
        fprintf(stderr, "line %d: %s is false; the last error was \"%s\"\n", line, claim, wirespeed_last_error());
        exit(1);
    }
}

static int fails_with(wirespeed_status found, wirespeed_status expected, char const* words)
{
    return found == expected && strstr(wirespeed_last_error(), words) != NULL;
}

static void count_warning(void* count, char const* message)
{
    *(int*)count += strstr(message, "lacks 1 of the 2560 channels") != NULL;
}

/* Noise, and one pulse. The traces go in backwards, and channel 0 is left out. */
static wirespeed_frame* make_frame(void)
{
    wirespeed_frame* frame = NULL;
    uint32_t random = 1;
    EXPECT(wirespeed_frame_create(7, -250e3, 500, &frame) == WIRESPEED_OK);
    for (int channel = channels - 1; channel > 0; --channel) {
        for (int tick = 0; tick < ticks; ++tick) {
            int const pulse = channel == collection_channel ? 600 - 100 * abs(tick - pulse_tick) : 0;
            random = random * 1664525U + 1013904223U;
            adc[channel][tick] = (int16_t)(900 + (int)(random >> 27U) + (pulse > 0 ? pulse : 0));
        }
        EXPECT(wirespeed_frame_add_int16(frame, channel, first_tick, ticks, adc[channel]) == WIRESPEED_OK);
    }
    EXPECT(wirespeed_frame_add_mask(frame, "mine", (wirespeed_span){5, 110, 120}) == WIRESPEED_OK);
    return frame;
}

static void check_charge(wirespeed_charge const* charge)
{
    EXPECT(charge->number == 7 && charge->time_ns == -250e3 && charge->tick_ns == 500);
    EXPECT(charge->first_tick == first_tick && charge->ticks == ticks && charge->rows == channels);
    EXPECT(charge->noise[0] == 0 && charge->noise[1] > 0 && charge->thresholds[1] > 0);
    EXPECT(strcmp(charge->masks[0].name, "mine") == 0 && charge->masks[0].span_count == 1);
    EXPECT(charge->masks[0].spans[0].channel == 5 && charge->masks[0].spans[0].end_tick == 120);

    size_t sample = 0;
    size_t peak = 0;
    int peak_channel = -1;
    for (size_t index = 0; index < charge->roi_count; ++index) {
        for (int tick = 0; tick < charge->rois[index].ticks; ++tick, ++sample) {
            if (charge->gauss[sample] >= charge->gauss[peak]) {
                peak = sample;
                peak_channel = charge->channels[charge->rois[index].row];
            }
        }
    }
    EXPECT(sample == charge->sample_count && peak_channel == collection_channel);
    EXPECT(charge->wiener[peak] > 1000 && charge->wiener[peak] != charge->gauss[peak]);
}

static void check_refusals(wirespeed_engine* engine, wirespeed_frame* frame)
{
    wirespeed_engine* none = engine;
    EXPECT(fails_with(wirespeed_engine_create("{\"detecter\": \"pdhd\"}", &none), WIRESPEED_BAD_SETUP, "detecter"));
    EXPECT(none == NULL);
    EXPECT(fails_with(wirespeed_engine_create("{", &none), WIRESPEED_BAD_SETUP, "not valid JSON"));

    int32_t anode = -1;
    wirespeed_result* result = NULL;
    EXPECT(fails_with(wirespeed_engine_anode_of(engine, 99999, &anode), WIRESPEED_BAD_INPUT, "99999"));
    EXPECT(fails_with(wirespeed_process(engine, NULL, &result), WIRESPEED_BAD_INPUT, "\"frame\" is null"));
    EXPECT(fails_with(wirespeed_frame_add_float(frame, 0, 0, 3, NULL), WIRESPEED_BAD_INPUT, "\"adc\" is null"));
    EXPECT(fails_with(wirespeed_process_fragments(engine, 0, NULL, NULL, &result), WIRESPEED_BAD_SETUP, "channel map"));
    EXPECT(wirespeed_frame_add_int16(frame, 9, first_tick + 1, 1, adc[9]) == WIRESPEED_OK);
    EXPECT(fails_with(wirespeed_process(engine, frame, &result), WIRESPEED_BAD_INPUT, "two traces that hold tick 101"));
}

int main(void)
{
    int warnings = 0;
    wirespeed_on_warning(count_warning, &warnings);
    EXPECT(wirespeed_interface_version() >= WIRESPEED_INTERFACE_VERSION);

    wirespeed_engine* engine = NULL;
    EXPECT(wirespeed_engine_create("{\"detector\": \"builtin\", \"device\": \"cpu\", \"wiener\": true}", &engine) ==
           WIRESPEED_OK);
    EXPECT(strstr(wirespeed_engine_provenance(engine), wirespeed_version()) != NULL);

    wirespeed_frame* const frame = make_frame();
    wirespeed_result* result = NULL;
    EXPECT(wirespeed_process(engine, frame, &result) == WIRESPEED_OK);
    EXPECT(warnings == 1);
    check_refusals(engine, frame);
    wirespeed_frame_destroy(frame);
    wirespeed_engine_destroy(engine);

    check_charge(wirespeed_result_charge(result));
    wirespeed_result_destroy(result);
    wirespeed_on_warning(NULL, NULL);
    return 0;
}
