// ProtoDUNE-SP as it was built and run.
(import 'pdsp.jsonnet') {
  name: 'pdsp-data',
  electronics+: { rc_ms: { U: [3.3], V: [3.3], W: [1.1] } },
  boards: { U: { channels: 40, offset: 0 }, V: self.U, W: { channels: 48, offset: 0 } },
}
