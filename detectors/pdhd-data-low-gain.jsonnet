// ProtoDUNE-HD in the runs at 7.8 mV/fC.
(import 'pdhd-data.jsonnet') {
  name: 'pdhd-data-low-gain',
  electronics+: { gain_mv_per_fc: 7.8 },
  simulation+: { noise: 'protodunehd-noise-spectra-7d8mVfC-v1.json.bz2' },
}
