import torch

x = torch.randn(64, 64, device="cuda").to(torch.float8_e4m3fn)
one = torch.ones((), device="cuda")
torch._scaled_mm(x, x.t(), one, one, out_dtype=torch.bfloat16).sum().item()
