// Our best physics, tuned on our own simulation. docs/physics.md gives the reasons.
local plane = {
  filters: {
    gauss: { low_pass_mhz: 0.118, power: 2 },
    loose: { low_pass_mhz: 0.15, power: 4, high_pass_mhz: 0.002 },
  },
  threshold: { noise: 'median', offset_electrons: 1 },
  rois: 'network',
  rebaselining: { clips_negative: true },
};
local induction = plane {
  filters+: {
    wiener: { low_pass_mhz: 0.15, power: 4, high_pass_mhz: 0.05 },
  },
  threshold+: { factor: 3 },
  rebaselining+: { anchor_slices: 5 },
};

{
  delay_us: 64.235,  // the drift from where the field response starts
  bandwidth_mhz: 0.5,
  spng_response_slips: false,
  cell_offset_pitches: 0,
  tight_rebin: 'mean',
  model: 'roi.onnx',
  screening: { dead_below: 0.4, noisy_above: 4 },
  baseline: 'tracked',
  coherent_removal: { protection_sigmas: 5, protection_ticks: 8 },
  line_removal: { search_above: 20 },
  U: induction { wire_filter_sigma: 0.19 },
  V: induction { wire_filter_sigma: 0.195 },
  W: plane {
    wire_filter_sigma: 0.75,
    filters+: {
      gauss+: { keeps_mean: true },
      wiener: { low_pass_mhz: 0.12, power: 3, keeps_mean: true },
      loose: { low_pass_mhz: 0.15, power: 4, keeps_mean: true },
    },
    threshold+: { factor: 3.5 },
    rebaselining+: { anchor_slices: 32 },
  },
}
