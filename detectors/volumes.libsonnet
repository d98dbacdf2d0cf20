// Drift volumes for a description's "simulation". Positions are distances from x = 0, in mm.
{
  on_side(anode, face, side, cut, response, cathode):: {
    anode: anode,
    face: face,
    cut_x_mm: side * cut,
    response_x_mm: side * response,
    cathode_x_mm: side * cathode,
  },

  // Even anodes lie at x < 0 and odd ones at x > 0. Only the face towards the cathode between them sees charge.
  facing_the_middle(anodes, cut, response, cathode):: [
    self.on_side(anode, anode % 2, if anode % 2 == 0 then -1 else 1, cut, response, cathode)
    for anode in std.range(0, anodes - 1)
  ],
}
