#include "command/dump/parts.h"
#include "library/incident/codes.h"

#define PROGRAM CUDALOG_BLAME_PROGRAM
#define STACK_HINT                                                                      \
    "Recurse less deeply, keep smaller local arrays, or raise cudaLimitStackSize with " \
    "cudaDeviceSetLimit. An index far outside a local array can look the same."
#define ON(exception) (UINT64_C(1) << (exception))

/* The numbers are those of cudadebugger.h, which tells apart more cases than a user needs. */
static const cudalog_fault_kind KINDS[] = {
    {ON(CUDALOG_NO_EXCEPTION), "trap", "stopped at a trap", CUDALOG_CUDA_ERROR_LAUNCH_FAILED,
     PROGRAM,
     "The kernel ended itself with __trap() or a breakpoint, as libraries do when a check fails or "
     "they were not built for this GPU; see what leads to it, and what the kernel printed."},
    {ON(10) | ON(CUDALOG_UNMAPPED) | ON(30), "illegal address", "used an illegal address",
     CUDALOG_CUDA_ERROR_ILLEGAL_ADDRESS, PROGRAM,
     "Check the index against the array's size, and that the pointer is to device memory that has "
     "not been freed."},
    {ON(CUDALOG_MISALIGNED), "misaligned address", "used a misaligned address",
     CUDALOG_CUDA_ERROR_MISALIGNED_ADDRESS, PROGRAM,
     "An address must be a multiple of the size that is read or written, such as 16 bytes for a "
     "float4; look for a cast of a pointer that has an offset."},
    {ON(CUDALOG_OUT_OF_RANGE), "out of range in shared or local memory",
     "went out of range in shared or local memory", CUDALOG_CUDA_ERROR_ILLEGAL_ADDRESS, PROGRAM,
     "Check the indices into __shared__ and local arrays, and that the launch asks for enough "
     "dynamic shared memory, in bytes."},
    {ON(33) | ON(CUDALOG_STACK_OVERFLOW), "stack overflow", "overflowed its stack", 0, PROGRAM,
     STACK_HINT},
    {ON(19), "stack overwritten", "overwrote its stack", 0, PROGRAM,
     "A write went past the end of a local array; check the indices in this function."},
    {ON(CUDALOG_ASSERT), "assert", "failed an assert", CUDALOG_CUDA_ERROR_ASSERT, PROGRAM,
     "The kernel refused its input, often an index or a label that is out of range; check the "
     "values that it was given against the assert's condition."},
    {ON(CUDALOG_ILLEGAL_INSTRUCTION) | ON(25) | ON(26) | ON(27) | ON(28), "illegal instruction",
     "ran an illegal instruction", CUDALOG_CUDA_ERROR_ILLEGAL_INSTRUCTION, 0,
     "Check that the kernel was built for this GPU, and the operands of inline PTX, barriers and "
     "tensor instructions. If it happens on one GPU only, suspect that GPU."},
    {ON(7), "wrong address space", "used an address in the wrong kind of memory",
     CUDALOG_CUDA_ERROR_INVALID_ADDRESS_SPACE, PROGRAM,
     "This instruction cannot work on that memory; look for an atomic operation on a local "
     "variable."},
    {ON(CUDALOG_BAD_JUMP) | ON(23) | ON(24), "jump to a bad address", "jumped to a bad address",
     CUDALOG_CUDA_ERROR_INVALID_PC, PROGRAM,
     "Look for a call through a bad function pointer, a virtual call on an object that the host "
     "made, or an overwritten stack."},
    {ON(29), "out of range in constant memory", "went out of range in constant memory", 0, PROGRAM,
     "Check the indices into __constant__ arrays, and into arrays that are passed by value."},
    {ON(17), "out of range in a cluster's shared memory",
     "went out of range in its cluster's shared memory", 0, PROGRAM,
     "Check the block's rank in the cluster, and the offset into its shared memory."},
    {ON(18) | ON(34), "block not present", "used a block of its cluster that was not running", 0,
     PROGRAM,
     "Synchronise the cluster before its blocks use each other's shared memory, and before any of "
     "them exits."},
    {ON(31), "bad arrival at a barrier", "arrived at a barrier that did not expect it", 0, PROGRAM,
     "Check the mbarrier's count of arrivals against the threads that arrive in each phase."},
    {ON(20), "misuse of tensor memory", "misused tensor memory", 0, PROGRAM,
     "Use only the tensor memory that the block allocated, and free it before the block exits."},
    {ON(9), "stack overflow", "overflowed its stack", CUDALOG_CUDA_ERROR_HARDWARE_STACK_ERROR,
     PROGRAM, STACK_HINT},
    {ON(21), "misuse of tensor memory", "exited without freeing its tensor memory",
     CUDALOG_CUDA_ERROR_TENSOR_MEMORY_LEAK, PROGRAM,
     "Free all the tensor memory that a block allocated before it exits, on every path."},
    {ON(36), "failed tensor copy", "failed in a copy by the tensor memory accelerator (TMA)", 0,
     PROGRAM, "Check the tensor map, and the coordinates, size and alignment of the copy."},
    {ON(22), "call that needs a newer driver", "made a call that needs a newer driver", 0,
     CUDALOG_BLAME_SETUP, "Update the driver, or build with an older toolkit."},
    {ON(32), "uncorrectable memory error", "met an uncorrectable memory error", 0,
     CUDALOG_BLAME_HARDWARE,
     "Look for Xid messages in the system log, and check the GPU with nvidia-smi -q -d ECC."},
};

static const cudalog_fault_kind UNKNOWN = {
    .name = "unknown",
    .deed = "faulted in a way that this cudalog does not know",
    .hint =
        "The dump may come from a newer driver; that driver's cuda-gdb can name the exception."};

const cudalog_fault_kind *cudalog_fault_kind_of(uint32_t exception) {
    for (size_t i = 0; exception < 64 && i < CUDALOG_COUNT_OF(KINDS); i++) {
        if ((KINDS[i].exceptions & ON(exception)) != 0) {
            return &KINDS[i];
        }
    }
    return &UNKNOWN;
}
