// The 1x2x6 workspace of DUNE's horizontal-drift far detector: twelve anodes at x = 0, with argon on both sides.
(import 'pdhd.jsonnet') {
  name: 'fdhd',
  wires: 'dune10kt-1x2x6-wires-larsoft-v1.json.bz2',
  electronics+: { postgain: 1.1365 },
  boards: null,
  anodes: {},
  simulation+: {
    volumes: [
      (import 'volumes.libsonnet').on_side(anode, face, 1 - 2 * face, 39.536, 130.016, 3629.16)
      for anode in std.range(0, 11)
      for face in [0, 1]
    ],
    drift_speed_mm_per_us: 1.6,
    start_us: 0,
    slip_ticks: 0,
  },
}
