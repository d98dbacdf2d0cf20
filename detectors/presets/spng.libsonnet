// The arithmetic of Wire-Cell's SPNG for ProtoDUNE-HD, quirks included.
local root_pi = std.sqrt(3.141592653589793);

local plane = {
  filters: { gauss: { low_pass_mhz: 0.12, power: 2 } },
  threshold: { noise: 'deviation', offset_electrons: 1 },
  rebaselining: { anchor_slices: 0, clips_negative: false },
};

local induction(low_pass_mhz, power) = plane {
  local low_pass = { low_pass_mhz: low_pass_mhz, power: power },
  wire_filter_sigma: 0.75 / root_pi,
  filters+: {
    wiener: low_pass { high_pass_mhz: 0.08 },
    loose: low_pass { high_pass_mhz: 0.002 },
  },
  threshold+: { factor: 3 },
  rois: 'network',
};

{
  delay_us: 64,  // the drift from where the field response starts, to a whole tick
  bandwidth_mhz: 0.667,  // not SPNG's: what lies above it changes "gauss" by a millionth
  spng_response_slips: true,
  cell_offset_pitches: 0.5,
  tight_rebin: 'spectral',
  U: induction(0.148788, 3.76194),
  V: induction(0.1596568, 4.36125),
  W: plane {
    wire_filter_sigma: 10 / root_pi,
    filters+: { wiener: { low_pass_mhz: 0.13623, power: 3.35324 } },
    threshold+: { factor: 5 },
    rois: 'tight',
  },
}
