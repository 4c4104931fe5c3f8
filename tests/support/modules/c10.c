/* PyTorch's two libraries, as far as the allocator of one tells the other of a tensor. */
#include <stdint.h>

typedef struct {
    int8_t type, index;
} device;

void report(uint64_t address, int64_t change, uint64_t allocated, uint64_t reserved,
            device where) __asm__("_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE");

#ifdef ALLOCATOR
uint64_t allocated, reserved;

void change_tensor(uint64_t address, int64_t change);
void change_tensor(uint64_t address, int64_t change) {
    allocated += (uint64_t)change;
    report(address, change, allocated, reserved, (device){1, 0});
}
#else
int64_t profiled_bytes;

void report(uint64_t address, int64_t change, uint64_t allocated, uint64_t reserved, device where) {
    (void)address, (void)allocated, (void)reserved;
    profiled_bytes += where.type == 1 ? change : 0;
}
#endif
