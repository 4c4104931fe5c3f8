"""PyTorch jobs that hang: hanging_jobs.py NAME. A comment names each answer's line.

Their ranks share one GPU, or with none use gloo. Each gives up by itself.
"""

import os
import signal
import sys
import time
from datetime import timedelta

RANK = int(os.environ.get("RANK", "0"))
PATIENCE = 90
# NCCL takes two ranks on one GPU only if it believes that they are on different hosts.
os.environ.update(NCCL_HOSTID=f"host{RANK}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
os.environ["TORCH_NCCL_WAIT_TIMEOUT_DUMP_MILSEC"] = "500"  # or a time-out lingers for a minute

import torch  # noqa: E402
import torch.distributed as dist  # noqa: E402

DEVICE = torch.device("cuda:0" if torch.cuda.is_available() else "cpu")


def ready():
    os.write(1, f"ready {os.getpid()}\n".encode())


def start_together():
    on_gpu = {"backend": "nccl", "device_id": DEVICE} if DEVICE.type == "cuda" else {}
    dist.init_process_group(**on_gpu or {"backend": "gloo"}, timeout=timedelta(seconds=PATIENCE))


def step():
    gradient = torch.ones(1024, device=DEVICE)
    dist.all_reduce(gradient)  # all_reduce
    return gradient.sum().item()  # item


def save_checkpoint():
    ready()
    time.sleep(PATIENCE)  # save_checkpoint


def one_raises():
    start_together()
    step()
    if RANK == 1:
        {}["label"]
    step()


def is_stopped_as_it_hangs():
    start_together()
    step()
    if RANK == 0:
        time.sleep(10)
        os.kill(os.getppid(), signal.SIGTERM)
        time.sleep(PATIENCE)
    step()


def times_out():
    start_together()
    step()
    dist.distributed_c10d._set_pg_timeout(timedelta(seconds=10))
    values = torch.ones(1024, device=DEVICE)
    (dist.reduce if RANK == 0 else dist.broadcast)(values, 0)
    values.sum().item()


def late_rank(workers=0):
    batches = iter(torch.utils.data.DataLoader(range(100), num_workers=workers))
    start_together()
    for _ in range(3):
        next(batches)
        step()
    if RANK == 1:
        save_checkpoint()
    step()


def late_rank_with_workers():
    late_rank(workers=4)


def late_for_the_first():
    """With no device given, NCCL starts only at the first collective."""
    dist.init_process_group("nccl", timeout=timedelta(seconds=PATIENCE))
    torch.ones(1, device=DEVICE)
    dist.monitored_barrier(dist.new_group(backend="gloo"))
    if RANK == 1:
        time.sleep(4)
        save_checkpoint()
    step()


def unequal_steps():
    start_together()
    model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(8, 8).to(DEVICE))
    for _ in range(3 if RANK == 2 else 4):
        loss = model(torch.ones(4, 8, device=DEVICE)).sum()
        loss.backward()  # backward
        torch.ones(1, device=DEVICE).item()  # after_backward
    ready()
    time.sleep(PATIENCE)  # finished


class Images(torch.utils.data.Dataset):
    def __len__(self):
        return 8

    def __getitem__(self, index):
        if index == 5:
            ready()
            time.sleep(PATIENCE)  # worker
        return torch.ones(4)


def stuck_worker():
    torch.ones(1, device=DEVICE)
    for batch in torch.utils.data.DataLoader(Images(), num_workers=3, pin_memory=True):  # loader
        batch.to(DEVICE).sum().item()


def healthy():
    """Trains afresh again and again, and saves each round's losses, until `stop` is there."""
    ready()
    while not os.path.exists("stop"):
        torch.manual_seed(0)
        model = torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(4))).to(DEVICE)
        optimizer = torch.optim.SGD(model.parameters(), 0.1)
        losses = []
        for batch in torch.utils.data.DataLoader(torch.randn(3200, 256), 32, num_workers=2):
            loss = (model(batch.to(DEVICE)) - 1).square().mean()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
        with open("losses", "a") as file:
            print(losses, file=file)


globals()[sys.argv[1]]()
