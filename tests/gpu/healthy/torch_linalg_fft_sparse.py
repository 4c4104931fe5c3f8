import torch

x = torch.randn(128, 128, device="cuda")
torch.linalg.svd(x), torch.linalg.eigh(x @ x.T), torch.linalg.inv(x), torch.fft.fft2(x)
(x.relu().to_sparse_csr() @ x).sort()
torch.special.i0(x), torch.cuda.synchronize()
