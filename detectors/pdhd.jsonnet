// ProtoDUNE-HD as Wire-Cell simulates it: four anodes with the nominal field response, read out every 500 ns.
local boards(offset) = { U: { channels: 40, offset: offset }, V: self.U, W: { channels: 48, offset: 0 } };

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
    noise: { rms_electrons: [560, 560, 420], share_without_wire: 0.55 },
  },
  boards: boards(37),
  anodes: { '1': { boards: boards(31) }, '3': { boards: boards(31) } },
  presets: {
    spng: import 'presets/spng.libsonnet',
    best: import 'presets/best.libsonnet',
  },
  simulation: {
    volumes: (import 'volumes.libsonnet').facing_the_middle(4, 3520.945, 3430.465, 1.5875),
    drift_speed_mm_per_us: 1.60563,
    longitudinal_diffusion_cm2_per_s: 4.0,
    transverse_diffusion_cm2_per_s: 8.8,
    lifetime_ms: 35,
    start_us: -250 - 100 / 1.60563,  // early by the drift through the field response
    ticks: 6000,
    // Wire-Cell divides its window of 6124.56 ticks into 6124 bins, so its ADC drifts ahead of its truth.
    slip_ticks: 0.56 * 6000 / 6124,
    baselines_v: [1.0034, 1.0034, 0.5077],
    noise: 'protodunehd-noise-spectra-14mVfC-v1.json.bz2',
    truth_blur_ticks: [2.69186, 2.67502, 2.71376],
    truth_blur_pitches: [0.73772, 0.71578, 0.13981],
  },
}
