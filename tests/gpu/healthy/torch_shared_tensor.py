import torch


def use(tensor):
    tensor.add_(1).sum().item()


if __name__ == "__main__":
    shared = torch.ones(8, device="cuda")
    child = torch.multiprocessing.get_context("spawn").Process(target=use, args=(shared,))
    child.start(), child.join()
    assert child.exitcode == 0
