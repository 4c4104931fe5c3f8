import os

os.environ["PYTORCH_CUDA_ALLOC_CONF"] = "backend:cudaMallocAsync"
import torch  # noqa: E402

x = torch.randn(512, 512, device="cuda")
(x @ x).sum().item(), torch.cuda.memory_stats(), torch.cuda.empty_cache()
