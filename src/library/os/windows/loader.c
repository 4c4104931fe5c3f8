/* A thread in a DLL's constructor holds the loader's lock, and may wait for the driver's, under
 * which we are called. So what serves call sites asks the kernel, and never the loader. */
#include "library/os/loader.h"

#include "library/os/driver.h"
#include "library/os/unwind.h"
#include "library/os/windows/win32.h"

#include <psapi.h>

static atomic_bool pinned;

/* The name under which it exports, and else "" at an address of its own. */
static const char *name_of(const char *base) {
    const IMAGE_DOS_HEADER *const start = (const void *)base;
    const IMAGE_NT_HEADERS64 *const headers = (const void *)(base + start->e_lfanew);
    const IMAGE_DATA_DIRECTORY place =
        headers->OptionalHeader.DataDirectory[IMAGE_DIRECTORY_ENTRY_EXPORT];
    const IMAGE_EXPORT_DIRECTORY *const exports = (const void *)(base + place.VirtualAddress);
    return place.Size != 0 && exports->Name != 0 ? base + exports->Name
                                                 : (const char *)&headers->Signature + 2;
}

void cudalog_prepare_locating(void) {
}

cudalog_place cudalog_locate(const void *address) {
    MEMORY_BASIC_INFORMATION region;
    if (VirtualQuery(address, &region, sizeof region) == 0 || region.Type != MEM_IMAGE) {
        return (cudalog_place){.address = (uintptr_t)address};
    }
    return (cudalog_place){.address = (uintptr_t)address,
                           .bias = (uintptr_t)region.AllocationBase,
                           .name = name_of(region.AllocationBase),
                           .start = (uintptr_t)region.BaseAddress,
                           .size = region.RegionSize};
}

/* The kernel's path begins with a device, such as \Device\HarddiskVolume3, or with \??\ and a
 * drive. */
bool cudalog_put_mapped_path(cudalog_buffer *out, uintptr_t address) {
    static const wchar_t NETWORK[] = L"\\Device\\Mup\\";
    static wchar_t path[CUDALOG_PATH_SIZE];
    if (K32GetMappedFileNameW(GetCurrentProcess(), (void *)address, path, CUDALOG_PATH_SIZE) == 0) {
        return false;
    }
    const wchar_t *rest = path + (wcsncmp(path, L"\\??\\", 4) == 0 ? 4 : 0);
    if (wcsncmp(path, NETWORK, wcslen(NETWORK)) == 0) {
        cudalog_put(out, "\\\\");
        rest += wcslen(NETWORK);
    }
    for (wchar_t drive[] = L"A:"; rest == path && drive[0] <= L'Z'; drive[0]++) {
        wchar_t device[MAX_PATH];
        const size_t length = QueryDosDeviceW(drive, device, MAX_PATH) != 0 ? wcslen(device) : 0;
        if (length != 0 && wcsncmp(path, device, length) == 0 && path[length] == L'\\') {
            cudalog_put_wide(out, drive);
            rest += length;
        }
    }
    cudalog_put_wide(out, rest);
    return true;
}

/* One byte before a return address is inside the call, and so on the call's line. */
__attribute__((noinline)) bool cudalog_unwind(cudalog_frame_visitor visit, void *context) {
    void *frames[160];
    const size_t depth = RtlCaptureStackBackTrace(1, CUDALOG_COUNT_OF(frames), frames, NULL);
    cudalog_place call = {0};
    for (size_t i = 0; i < depth; i++) {
        const char *const address = (const char *)frames[i] - 1;
        if ((uintptr_t)address - call.start >= call.size) {
            call = cudalog_locate(address);
        }
        call.address = (uintptr_t)address;
        if (!visit(context, call)) {
            break;
        }
    }
    return true;
}

void cudalog_pin_own_module(void) {
    HMODULE own;
    pinned = pinned || GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN |
                                              GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS,
                                          (const wchar_t *)(uintptr_t)&pinned, &own);
}

/* Under the loader's lock, a DLL can neither wait for its threads nor for the driver. So it stays.
 */
bool cudalog_can_be_unloaded(void) {
    cudalog_pin_own_module();
    return false;
}

bool cudalog_is_pinned(void) {
    return pinned;
}

/* From the system folder only: any other could have been planted. */
void *cudalog_open_driver(void) {
    return LoadLibraryExW(L"" CUDALOG_DRIVER_NAME, NULL, LOAD_LIBRARY_SEARCH_SYSTEM32);
}

void *cudalog_find_in_driver(void *driver, const char *name) {
    return __extension__(void *) GetProcAddress(driver, name);
}

/* nvcuda.dll may pass its calls on, to a DLL such as nvcuda64.dll. */
bool cudalog_belongs_to_driver(const char *module) {
    return module != NULL && _strnicmp(module, "nvcuda", strlen("nvcuda")) == 0;
}

/* If the driver has another number, a line that we catch up on only lacks its thread. */
uint64_t cudalog_thread_in_drivers_log(void) {
    return GetCurrentThreadId();
}
