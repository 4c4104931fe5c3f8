import cupy
import cupyx

cupy.cuda.Device().attributes, cupy.cuda.runtime.getDeviceProperties(0)
x = cupy.asarray(cupyx.zeros_pinned(64))
x += 1
with cupy.cuda.Stream(non_blocking=True) as stream:
    stream.begin_capture()
    x += 1
    stream.end_capture().launch()
stream.synchronize()
