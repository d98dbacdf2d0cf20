// The 1x8x14 workspace of DUNE's vertical-drift far detector: 112 anodes of 864 channels, all at the top.
local drift_us = 189.2 / 1.6;  // through the field response

(import 'pdhd.jsonnet') {
  name: 'fdvd',
  wires: 'dunevd10kt_3view_30deg_v7_refactored_1x8x14.json.bz2',
  field_response: 'dunevd-resp-isoc3views-18d92.json.bz2',
  electronics+: {
    postgain: 1.1365,
    adc_low_v: 0,
    adc_high_v: 2,
    noise: { rms_electrons: [480, 480, 400], share_without_wire: 0.43 },
  },
  boards: null,
  anodes: {},
  presets+: {
    best+: {
      delay_us: drift_us + 0.21,
      model: 'roi-pure.onnx',
      U+: { wire_filter_sigma: 0.2 },
      V+: { wire_filter_sigma: 0.205 },
    },
    spng+: { delay_us: 118.5 },
  },
  anode_count:: 112,
  simulation+: {
    volumes: [
      { anode: anode, cut_x_mm: 3250.3, response_x_mm: 3250.7 - 189.2, cathode_x_mm: 3250.7 - 6500.6 }
      for anode in std.range(0, $.anode_count - 1)
    ],
    up: 'x',
    start_us: 0,
    ticks: 8500,
    slip_ticks: 0,
    baselines_v: [0.9, 0.9, 0.2],
    noise: 'dunevd10kt-1x6x6-3view30deg-noise-spectra-v1.json.bz2',
  },
}
