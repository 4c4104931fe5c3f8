import torch

model = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.GELU(), torch.nn.LayerNorm(64)).cuda()
compiled = torch.compile(model, mode="reduce-overhead")
for _ in range(4):
    compiled(torch.randn(8, 64, device="cuda")).sum().backward()
    model.zero_grad()
