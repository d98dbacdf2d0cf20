// ProtoDUNE-HD as Wire-Cell simulates it: four anodes with the nominal field response, read out every 500 ns.
{
  name: 'pdhd',
  wires: 'protodunehd-wires-larsoft-v1.json.bz2',
  field_response: 'dune-garfield-1d565.json.bz2',
  electronics: {
    gain_mv_per_fc: 14,
    postgain: 1,
    shaping_us: 2.2,
    tick_ns: 500,
    adc_bits: 14,
    adc_low_v: 0.2,
    adc_high_v: 1.6,
  },
  presets: {
    spng: import 'presets/spng.libsonnet',
  },
}
