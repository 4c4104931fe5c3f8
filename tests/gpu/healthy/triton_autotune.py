import torch
import triton
import triton.language as tl


@triton.autotune([triton.Config({"SIZE": 128 << n}, num_warps=1 << n) for n in range(3)], ["count"])
@triton.jit
def double(values, count, SIZE: tl.constexpr):
    at = tl.program_id(0) * SIZE + tl.arange(0, SIZE)
    tl.store(values + at, 2 * tl.load(values + at, at < count), at < count)


double[lambda chosen: (4096 // chosen["SIZE"],)](torch.ones(4096, device="cuda"), 4096)
torch.cuda.synchronize()
