// ProtoDUNE-SP: six anodes like ProtoDUNE-HD's, with 12-bit digitisers behind a further gain.
(import 'pdhd.jsonnet') {
  name: 'pdsp',
  wires: 'protodune-wires-larsoft-v4.json.bz2',
  electronics+: { postgain: 1.1365, adc_bits: 12, rc_ms: [1.1] },
  boards: null,
  anodes: {},
  simulation+: {
    volumes: (import 'volumes.libsonnet').facing_the_middle(6, 3579.85, 3494.14, 25.4),
    drift_speed_mm_per_us: 1.6,
    start_us: -250,
    slip_ticks: 0,
    rc_ms: $.electronics.rc_ms,
    noise: 'protodune-noise-spectra-v1.json.bz2',
  },
}
