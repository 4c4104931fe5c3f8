import torch

with torch.profiler.profile() as profile:
    torch.randn(256, 256, device="cuda").softmax(0).sum().item()
profile.key_averages()
