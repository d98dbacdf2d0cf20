// A node of a Wire-Cell graph that takes the place of noise filtering and signal processing.
// The job must list "WireCellWirespeed" among its plugins.
local g = import 'pgraph.jsonnet';

function(
  options,  // for the engine, such as { detector: 'pdhd-data' }; nodes with equal options share one
  anode=null,  // the number of the only anode to process; by default, all that a frame has
  intag='',  // the tag of the raw traces; by default, all traces
  gauss_tag='gauss',
  wiener_tag='wiener',
  numbered=true,  // whether the tags end in the anode's number, as in gauss0
  sparse=true,  // a trace for each region of interest, or else one for each channel
  provenance='',  // a file to write the engine's settings and hashes to
  name=if anode == null then 'all' else 'anode%d' % anode,
) g.pnode({
  type: 'WirespeedFilter',
  name: name,
  data: {
    options: options,
    anode: anode,
    intag: intag,
    gauss_tag: gauss_tag,
    wiener_tag: wiener_tag,
    numbered: numbered,
    sparse: sparse,
    provenance: provenance,
  },
}, nin=1, nout=1)
