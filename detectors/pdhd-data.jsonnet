// ProtoDUNE-HD as it was built and run, at a gain of 14 mV/fC.
local pdhd = import 'pdhd.jsonnet';
local best = pdhd.presets.best;

pdhd {
  name: 'pdhd-data',
  electronics+: { recorded_tick_ns: 512 },
  channel_map: 'PD2HDChannelMap_WIBEth_visiblewires_v1.txt',
  bad_channels: [
    2297, 2580, 2940, 3347, 3758, 3805, 3866, 4722, 5379, 5472, 5556, 5607, 5608, 5920, 5921, 6072, 7099,
    7288, 7679, 7876, 9120, 9125, 9126, 9127, 9306, 9307, 9309, 9310, 9534, 9956, 9986, 9987, 9988,
  ],
  anodes+: {
    // Its W plane has no bias. So V collects the charge, and W sees a weak bipolar pulse.
    '0': {
      field_response: 'np04hd-garfield-6paths-mcmc-bestfit.json.bz2',
      presets: {
        // A null takes away what the usual plane has.
        best: {
          V: best.W { filters+: { wiener+: { high_pass_mhz: null }, loose+: { high_pass_mhz: null } } },
          // Its noise is half a track's height, so first ROIs need heavy filtering, and the network leans on the other planes.
          W: best.V {
            response_floor: 0.1,
            filters: {
              gauss: best.V.filters.gauss { keeps_mean: null },
              wiener: { low_pass_mhz: 0.04, power: 4, high_pass_mhz: 0.002, keeps_mean: null },
              loose: best.V.filters.loose { keeps_mean: null },
            },
          },
        },
      },
      simulation: {
        local blur = pdhd.simulation.truth_blur_pitches,
        truth_blur_pitches: [blur[0], blur[2], blur[1]],
      },
    },
  },
  simulation+: { slip_ticks: 0 },
}
