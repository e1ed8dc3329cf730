// The whole Fourier transform of real arrays, from the half that cuFFT gives. The launch is in
// src/rust/ops/spectrum.rs.
#include "block.cuh"

// `half` has `n` elements: the first `extents[0] / 2 + 1` along the first axis of each array.
struct Spectrum { long long n; const double2* half; long long extents[3], is_inverse; double2* out; };

// The element at the opposite frequencies is the conjugate, and so is that of the inverse transform.
extern "C" __global__ void complete_spectrum(Spectrum p) {
  if (thread_index() >= p.n) return;
  const unsigned at = thread_index(), rows = p.extents[0], columns = p.extents[1], layers = p.extents[2];
  const unsigned line = at / (rows / 2 + 1), row = at % (rows / 2 + 1);
  const unsigned column = line % columns, layer = line / columns % layers;
  const unsigned first_line = line - column - layer * columns;
  const unsigned opposite = first_line + (column ? columns - column : 0) + (layer ? layers - layer : 0) * columns;
  const double2 z = p.half[at];
  // Neither is ever -0, which Arg() would tell from 0.
  const double same = __dadd_rn(0, z.y), other = __dsub_rn(0, z.y);
  p.out[1LL * line * rows + row] = {z.x, p.is_inverse ? other : same};
  if (row > 0 && 2 * row < rows) p.out[1LL * opposite * rows + rows - row] = {z.x, p.is_inverse ? same : other};
}
