/* A library whose fatbin has a cubin for sm_75, and CUDA 13.0's PTX for compute_80. Both are empty.
 * test_needs.py reads one that nvcc made, too. */
#include <stdint.h>

/* Kind, the header's size, the code's size, two words, version, architecture. */
#define ENTRY(kind, version, architecture) kind, 32, 0, 0, 0, 0, version, architecture

__attribute__((used, section(".nv_fatbin"), aligned(8))) static const uint32_t FATBIN[] = {
    0xba55ed50, 16 << 16 | 1, 2 * 32, 0, ENTRY(2, 1 << 16, 75), ENTRY(1, 9 << 16, 80)};
