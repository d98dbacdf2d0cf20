// MicroBooNE: one face, with wires 3 mm apart, and no shield in front of U. The response of its shorted regions is not used.
(import 'pdhd.jsonnet') {
  name: 'microboone',
  wires: 'microboone-celltree-wires-v2.1.json.bz2',
  field_response: 'ub-10-half.json.bz2',
  electronics+: {
    postgain: 1.2,
    adc_bits: 12,
    adc_low_v: 0,
    adc_high_v: 2,
    rc_ms: [1, 1],
    noise: { rms_electrons: [400, 400, 300], share_without_wire: 0.6 },
  },
  boards: { U: { channels: 48, offset: 0 }, V: self.U, W: self.U },
  anodes: {},
  presets+: { best+: { delay_us: 84, line_removal+: { listed_khz: [36, 107] } } },
  simulation: null,
}
