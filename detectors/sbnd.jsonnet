// SBND: two anodes of one face each, with wires 3 mm apart that do not wrap.
(import 'pdhd.jsonnet') {
  name: 'sbnd',
  wires: 'sbnd-wires-geometry-v0202.json.bz2',
  field_response: 'garfield-sbnd-v1.json.bz2',
  electronics+: { adc_bits: 12, adc_low_v: 0, adc_high_v: 1.8, rc_ms: [0.5] },
  boards: null,
  anodes: {},
  presets+: { best+: { delay_us: 63.2, model: 'roi-pure.onnx' } },
  simulation+: {
    volumes: [volume { face: 0 } for volume in (import 'volumes.libsonnet').facing_the_middle(2, 2014.5, 1920.5, 4.5)],
    drift_speed_mm_per_us: 1.563,
    start_us: -205,
    ticks: 3427,
    slip_ticks: 0,
    rc_ms: $.electronics.rc_ms,
    baselines_v: [0.8795, 0.8795, 0.286],
    noise: 'sbnd-noise-spectra-v1.json.bz2',
  },
}
