import torch
import torchvision

torch.backends.cudnn.benchmark = True
model = torchvision.models.resnet18().cuda().to(memory_format=torch.channels_last)
for dtype in (torch.float16, torch.bfloat16):
    with torch.autocast("cuda", dtype):
        loss = model(torch.randn(16, 3, 96, 96, device="cuda")).float().mean()
    loss.backward()
