// ProtoDUNE-VD as it is simulated: anodes 0 to 3 at the bottom and 4 to 7 at the top, all read out every 500 ns.
local drift_us = 181 / 1.53;  // through the field response

local top = {
  electronics: {
    response: 'dunevd-coldbox-elecresp-top-psnorm_400.json.bz2',
    gain_mv_per_fc: null,
    shaping_us: null,
    postgain: 1.36,
    adc_low_v: 0,
    adc_high_v: 2,
    noise: { rms_electrons: [960, 960, 920], share_without_wire: 0.84 },
  },
  simulation: { baselines_v: [1, 1, 1], noise: 'pdvd-top-noise-spectra-v3.json.bz2' },
};

(import 'pdhd.jsonnet') {
  name: 'pdvd',
  wires: 'protodunevd-wires-larsoft-v5.json.bz2',
  field_response: 'protodunevd_FR_imbalance3p_260501.json.bz2',
  electronics+: { gain_mv_per_fc: 7.8, noise: { rms_electrons: [510, 510, 440], share_without_wire: 0.45 } },
  boards: null,
  top:: top,
  anodes: { [std.toString(anode)]: $.top for anode in std.range(4, 7) },
  presets+: {
    // Strips are wide, so there is hardly any blur across them. Their noise then differs, and needs its own network.
    best+: {
      delay_us: drift_us + 0.21,
      model: 'roi-pdvd.onnx',
      U+: { wire_filter_sigma: 0.5 },
      V+: { wire_filter_sigma: 0.5 },
    },
    spng+: { delay_us: 118.5, U+: { wire_filter_sigma: 2.82 }, V+: { wire_filter_sigma: 2.82 } },
  },
  simulation+: {
    volumes: [
      (import 'volumes.libsonnet').on_side(anode, null, if anode < 4 then -1 else 1, 3399.1, 3415.5 - 181, 30)
      for anode in std.range(0, 7)
    ],
    up: 'x',
    drift_speed_mm_per_us: 1.473,
    start_us: -250 - drift_us,
    ticks: 6400,
    slip_ticks: 0,
    noise: 'pdvd-bottom-noise-spectra-7d8mVfC-v1.json.bz2',
    truth_blur_pitches: [0.14, 0.14, 0.14],
  },
}
