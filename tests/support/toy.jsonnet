// Two anodes of 110 channels each, with counts that suit no tile or vector: rings of 38 in U and V, 2 x 17 in W.
local best = import 'presets/best.libsonnet';
local spng = import 'presets/spng.libsonnet';

local induction(distance_mm, angle_deg) = {
  wires: 45,
  distance_mm: distance_mm,
  pitch_mm: 4,
  angle_deg: angle_deg,  // a 3-4-5 triangle, so wires start 5 mm apart
  half_width_mm: 47.5,
  first_mm: -44,
  top_mm: 180,
};

local anode(ident) = {
  ident: ident,
  first_channel: 110 * ident,
  centre_x_mm: 0,
  centre_z_mm: 100 * ident,
  bottom_mm: 0,
  conductors_per_face: 19,
  U: induction(20, 36.87),
  V: induction(15, -36.87),
  W: induction(10, 0) { wires: 17, pitch_mm: 5.5 },
};

local robust_plane(plane) = plane {
  filters+: { gauss+: { keeps_mean: true }, loose: { low_pass_mhz: 0.2, power: 4 } },
  threshold: { noise: 'median', factor: 3, offset_electrons: 0 },
  rois: 'network',
  rebaselining: { anchor_slices: 3, clips_negative: true },
};

(import 'pdhd.jsonnet') {
  name: 'toy',
  wires: [anode(0), anode(1)],
  field_response: 'toy-response.json.bz2',
  electronics+: { recorded_tick_ns: 512 },
  boards: { U: { channels: 19, offset: 5 }, V: { channels: 16, offset: 0 }, W: { channels: 34, offset: 0 } },
  anodes: {},
  presets: {
    spng: spng { delay_us: 8 },
    // The other side of every choice.
    robust: spng {
      delay_us: 8.2,
      bandwidth_mhz: 5,
      spng_response_slips: false,
      cell_offset_pitches: 0,
      tight_rebin: 'mean',
      screening: { dead_below: 0.3, noisy_above: 3.5 },
      coherent_removal: {
        protection_sigmas: 5,
        least_protection_electrons: 1100,
        most_protection_electrons: 3800,
        protection_ticks: 6,
      },
      U: robust_plane(spng.U),
      V: robust_plane(spng.V),
      W: robust_plane(spng.W),
    },
    plain: self.spng { U+: { rois: 'tight' }, V+: { rois: 'tight' } },
    // All the conditioning, as the shipped preset has it, and no network.
    conditioned: self.plain {
      [key]: best[key]
      for key in ['screening', 'baseline', 'coherent_removal', 'line_removal']
    },
  },
}
