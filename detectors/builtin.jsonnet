// One anode like DUNE's that needs no data file: ProtoDUNE-HD's anode 0, with a computed response and parametric noise.
local pdhd = import 'pdhd.jsonnet';

local induction(distance_mm, angle_deg, half_width_mm, inset_mm, top_mm) = {
  wires: 1148,
  distance_mm: distance_mm,
  pitch_mm: 4.669,
  angle_deg: angle_deg,
  half_width_mm: half_width_mm,
  first_mm: inset_mm - half_width_mm,
  top_mm: top_mm,
};

pdhd {
  name: 'builtin',
  wires: [{
    ident: 0,
    first_channel: 0,
    centre_x_mm: -3574.955,
    centre_z_mm: 1152.3635,
    bottom_mm: 76.1,
    conductors_per_face: 400,
    U: induction(52.765, 35.707, 1153.365, 7.916, 6066.70),
    V: induction(47.850, -35.707, 1150.013, 3.259, 6063.35),
    W: { wires: 480, distance_mm: 42.935, pitch_mm: 4.792, angle_deg: 0, half_width_mm: 1150, first_mm: -1147.76, top_mm: 6060 },
  }],
  field_response: {
    // A shield plane, then U, V and W.
    grids: [{ distance_mm: 4.71 * (4 - index), bias_v: [-665, -370, 0, 820][index] } for index in std.range(0, 3)],
    pitch_mm: 4.71,
    wire_radius_mm: 0.076,
    drift_field_v_per_cm: 500,
    speed_mm_per_us: 1.565,
    origin_mm: 100,
    reach: 10,
  },
  anodes: {},
  presets+: { best+: { delay_us: 64.1 } },
  simulation+: {
    volumes: pdhd.simulation.volumes[:1],
    slip_ticks: 0,
    noise: { rms_electrons: [518, 522, 408], corner_mhz: 0.073, white_share: 0.02 },
  },
}
