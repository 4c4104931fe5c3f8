import cupy
import torch
from numba import cuda

x = cupy.from_dlpack(torch.ones(64, device="cuda"))
cuda.as_cuda_array(x).copy_to_host()
torch.as_tensor(x + 1, device="cuda").sum().item()
