import numpy

numpy.row_stack = numpy.vstack  # NumPy 2.5 dropped this name, which numba-cuda still asks for
from numba import cuda  # noqa: E402


@cuda.jit
def add(values):
    cuda.atomic.add(values, 0, values[cuda.grid(1)])


values = cuda.to_device(numpy.ones(64))
add[2, 32](values)
values.copy_to_host(), cuda.pinned_array(8), cuda.get_current_device().compute_capability
