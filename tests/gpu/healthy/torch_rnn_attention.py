import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

torch.nn.LSTM(32, 64, 2).cuda()(torch.randn(10, 4, 32, device="cuda"))[0].sum().backward()
query = torch.randn(2, 4, 128, 64, device="cuda", dtype=torch.half, requires_grad=True)
for way in (SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.CUDNN_ATTENTION):
    with sdpa_kernel(way):
        torch.nn.functional.scaled_dot_product_attention(query, query, query).sum().backward()
