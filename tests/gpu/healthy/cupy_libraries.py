import cupy
import cupyx.scipy.sparse

x = cupy.random.rand(64, 64)
cupy.linalg.solve(x, x), cupy.linalg.qr(x), cupy.fft.fft2(x), cupyx.scipy.sparse.csr_matrix(x) @ x
cupy.cuda.Device().synchronize()
