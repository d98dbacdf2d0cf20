// ProtoDUNE-VD as it was built and run. The bottom records every 512 ns, and the top every 500.
(import 'pdvd.jsonnet') {
  name: 'pdvd-data',
  electronics+: { recorded_tick_ns: 512 },
  channel_map: 'PD2VDTPCChannelMap_v2.txt',
  groups: 'streams',
  // Production's list of July 2026.
  bad_channels: std.flattenArrays([
    std.range(run[0], run[1])
    for run in [[4, 13], [1416, 1427], [6620, 6626], [7954, 7963], [9784, 9787], [11044, 11051], [11054, 11057]]
  ]) + [
    20, 21, 25, 293, 928, 929, 955, 962, 964, 1365, 1366, 1402, 1403, 1412, 1413, 1482, 2657, 2705, 2727, 3072, 3073,
    3074, 4001, 4242, 4243, 4707, 4791, 5471, 6248, 6406, 6407, 6604, 6628, 6629, 6724, 6725, 6744, 6771, 6776, 6961,
    7094, 7341, 7346, 7442, 7572, 7573, 7574, 7817, 7952, 8123, 8124, 8316, 8414, 8507, 8772, 8899, 8914, 9081, 9121,
    9122, 9132, 9163, 9262, 9724, 9725, 10066, 10705, 10922, 11410, 11411, 11458, 11463, 11464, 11467, 11468, 11556,
    11558, 11652, 11701, 11702, 11703, 11727, 11730, 11731, 11773, 11848, 11893, 11895, 11996, 12210, 12216, 12217,
  ],
  top+: {
    electronics+: { recorded_tick_ns: null },
    presets: {
      best: {
        coherent_removal: { shield_pulses: true },
        line_removal: { listed_khz: [23.5, 70.5, 117.5, 709.6, 712.1] },
      },
    },
  },
  simulation+: { drift_speed_mm_per_us: 1.568 },
}
