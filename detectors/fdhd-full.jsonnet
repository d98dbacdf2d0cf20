// The whole horizontal-drift far detector: 25 columns along the beam, each of three lower and then three upper anodes.
// Its channel maps number the crates in two ways, so it names none: give raw data its own with --channel-map.
local pdhd = import 'pdhd.jsonnet';

local all = std.range(0, 149);
local is_upper(anode) = std.floor(anode / 3) % 2 == 1;
local centre_x(anode) = (anode % 3 - 1) * 7270.521;

// An outer anode has only a thin layer of argon towards the wall, which is left out.
local volume(anode, face) = {
  local side = 1 - 2 * face,
  anode: anode,
  face: face,
  cut_x_mm: centre_x(anode) + side * 39.536,
  response_x_mm: centre_x(anode) + side * 130.016,
  cathode_x_mm: centre_x(anode) + side * 3633.67,
};

(import 'fdhd.jsonnet') {
  name: 'fdhd-full',
  wires: {
    file: (import 'fdhd.jsonnet').wires,
    copies: [
      {
        ident: anode,
        original: if is_upper(anode) then 1 else 0,
        first_channel: 2560 * anode,
        shift_x_mm: centre_x(anode),
        shift_z_mm: std.floor(anode / 6) * 2323.9,
      }
      for anode in all
    ],
  },
  field_response: 'dune-garfield-1d60563.json.bz2',
  electronics+: { recorded_tick_ns: 512 },
  // Upper anodes are cabled like ProtoDUNE-HD's anode 0, and lower ones like its anode 1.
  boards: pdhd.boards,
  anodes: { [std.toString(anode)]: pdhd.anodes['1'] for anode in all if !is_upper(anode) },
  presets+: { best+: { delay_us: 100 / 1.60563 + 0.21, model: 'roi-pure.onnx' }, spng+: { delay_us: 62.5 } },
  simulation+: {
    volumes: [volume(anode, face) for anode in all for face in [0, 1] if anode % 3 != 2 - 2 * face],
    drift_speed_mm_per_us: 1.60563,
    noise: 'protodune-noise-spectra-v1.json.bz2',
  },
}
