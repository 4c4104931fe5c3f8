import os

import torch
from torch.distributed.fsdp import fully_shard

os.environ["NCCL_SOCKET_IFNAME"] = "lo"
torch.distributed.init_process_group("nccl", f"file://{os.getcwd()}/store", rank=0, world_size=1)
ddp = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(64, 64).cuda())
for model in (ddp, fully_shard(torch.nn.Linear(64, 64).cuda())):
    model(torch.randn(4, 64, device="cuda")).sum().backward()
torch.distributed.destroy_process_group()
