"""The kernel of why.py's padding_slot."""

import triton
import triton.language as tl


@triton.jit
def decay_state(state, slots, out, size, BLOCK: tl.constexpr):
    request = tl.program_id(0)
    lanes = tl.arange(0, BLOCK)
    # MISTAKE: a padding request has the slot -1, and is not skipped
    slot = tl.load(slots + request).to(tl.int64)
    value = tl.load(state + slot * size + lanes)
    tl.store(state + slot * size + lanes, value * 0.9)
    tl.store(out + request * BLOCK + lanes, value)
