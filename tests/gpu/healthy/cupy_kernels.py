import cupy

source = 'extern "C" __global__ void fill(float *p) { p[threadIdx.x] = 1; }'
x = cupy.zeros(32, cupy.float32)
cupy.RawKernel(source, "fill")((1,), (32,), (x,))
cupy.ElementwiseKernel("T a", "T b", "b = a / 3")(x).cumsum().get()
cupy.sort(cupy.random.rand(999)).get()
