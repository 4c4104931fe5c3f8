#include "command/dump/parts.h"
#include "command/frames/names.h"
#include "command/frames/owners.h"
#include "library/base/hash.h"
#include "library/base/scan.h"
#include "library/record/kernel_name.h"

#include <string.h>

enum {
    LONGEST_NAME_IN_TEXT = 90
};

static const char NO_LINES[] = " To see the file and line, build the kernel with -lineinfo.";

static void set_xyz(uint32_t out[3], cudalog_xyz value) {
    memcpy(out, (const uint32_t[]){value.x, value.y, value.z}, 3 * sizeof *out);
}

/* Once the warp has exited, its SM's grid counts only if it is of the kernel that faulted. */
static const cudalog_grid_row *find_grid(const cudalog_dump_device *device,
                                         const cudalog_fault *fault) {
    const cudalog_grid_row *const grids = device->grids.rows;
    for (size_t i = 0; fault->has_grid && i < device->grids.count; i++) {
        if (grids[i].id != fault->grid) {
            continue;
        }
        const char *const kernel = cudalog_find_code(device->images, fault->address).kernel;
        const bool same = kernel[0] != '\0' &&
                          kernel == cudalog_find_code(device->images, grids[i].kernel).kernel;
        return fault->warps != 0 || same ? &grids[i] : NULL;
    }
    return NULL;
}

static void describe_name(cudalog_kernel *kernel, cudalog_images *images,
                          const cudalog_grid_row *grid, const cudalog_fault *fault) {
    const char *const symbol =
        cudalog_find_code(images, grid != NULL ? grid->kernel : fault->address).kernel;
    char name[CUDALOG_FUNCTION_SIZE];
    cudalog_demangle(symbol, name);
    const char *at = name;
    cudalog_scan_literal(&at, "void "); /* which every kernel returns */
    kernel->name = cudalog_keep(at);
    kernel->symbol = cudalog_keep(symbol);
}

static cudalog_xyz thread_number(uint64_t number, cudalog_xyz size) {
    return (cudalog_xyz){(uint32_t)(number % size.x), (uint32_t)(number / size.x % size.y),
                         (uint32_t)(number / size.x / size.y)};
}

/* Only an assert marks single threads. Otherwise it was any of the warp's, even one that has exited
 * since and is in no table. */
static const cudalog_faulty_threads *describe_threads(const cudalog_fault *fault,
                                                      const cudalog_grid_row *grid) {
    cudalog_xyz first = fault->first_thread.index;
    cudalog_xyz last = fault->last_thread;
    uint64_t count = fault->thread_count;
    if (fault->exception != CUDALOG_ASSERT) {
        const cudalog_xyz size = grid != NULL ? grid->threads : (cudalog_xyz){0};
        const uint64_t total = (uint64_t)size.x * size.y * size.z;
        const uint64_t number = ((uint64_t)first.z * size.y + first.y) * size.x + first.x;
        if (number >= total) {
            return NULL;
        }
        const uint64_t start = number - number % CUDALOG_WARP_SIZE;
        count = total - start < CUDALOG_WARP_SIZE ? total - start : CUDALOG_WARP_SIZE;
        first = thread_number(start, size);
        last = thread_number(start + count - 1, size);
    }
    cudalog_faulty_threads *const threads = CUDALOG_NEW(cudalog_faulty_threads);
    set_xyz(threads->first, first);
    set_xyz(threads->last, last);
    threads->count = count;
    threads->exact = fault->exception == CUDALOG_ASSERT || count == 1;
    return threads;
}

static void describe_launch(cudalog_kernel *kernel, const cudalog_fault *fault,
                            const cudalog_grid_row *grid) {
    kernel->has_block = fault->warps != 0;
    set_xyz(kernel->block, fault->block);
    kernel->threads = fault->thread_count != 0 ? describe_threads(fault, grid) : NULL;
    kernel->has_grid = grid != NULL;
    if (grid != NULL) {
        set_xyz(kernel->grid_dim, grid->blocks);
        set_xyz(kernel->block_dim, grid->threads);
    }
    kernel->warps = fault->warps;
    kernel->sms = fault->sms;
}

static uint64_t hash_text(uint64_t hash, const char *text) {
    return cudalog_hash_bytes(hash, text, strlen(text));
}

/* Offsets are left out: an unrolled loop makes one mistake at many instructions. */
static uint64_t make_key(const cudalog_kernel *kernel) {
    uint64_t key = hash_text(hash_text(0, kernel->symbol), kernel->fault);
    uint64_t last = 0;
    CUDALOG_EACH(frame, kernel->frames) {
        const uint64_t place = hash_text((uint64_t)frame->line,
                                         frame->file[0] != '\0' ? frame->file : frame->function);
        key = place != last ? cudalog_hash_word(key, place) : key;
        last = place;
    }
    return key;
}

/* Cutting a template's arguments could leave only the part that all its operations share. */
static const char *word_fault(const cudalog_kernel *kernel, const cudalog_fault_kind *kind) {
    char name[CUDALOG_FUNCTION_SIZE];
    cudalog_shorten_kernel_name(kernel->symbol, name);
    if (strlen(kernel->name) <= LONGEST_NAME_IN_TEXT || strchr(name, '<') == NULL) {
        cudalog_shorten(kernel->name, LONGEST_NAME_IN_TEXT, name);
    }
    return cudalog_sprint("%s%s %s", name[0] != '\0' ? "Kernel " : "A kernel", name, kind->deed);
}

static bool lacks_own_lines(const cudalog_kernel *kernel) {
    return kernel->frames.count != 0 &&
           kernel->frames.items[kernel->frames.count - 1]->file[0] == '\0' &&
           cudalog_may_be_own_kernel(kernel->symbol);
}

/* The exception that says best what happened, where the dump shows more than the GPU reported. */
static uint32_t interpret(cudalog_images *images, const cudalog_fault *fault,
                          const cudalog_backtrace *backtrace) {
    if (fault->exception == CUDALOG_OUT_OF_RANGE &&
        cudalog_shows_stack_overflow(images, backtrace)) {
        return CUDALOG_STACK_OVERFLOW;
    }
    const bool left_the_code = backtrace->depth > 1 &&
                               cudalog_find_code(images, backtrace->addresses[0]).start == 0 &&
                               cudalog_find_code(images, backtrace->addresses[1]).start != 0;
    return fault->exception == CUDALOG_ILLEGAL_INSTRUCTION && left_the_code ? CUDALOG_BAD_JUMP
                                                                            : fault->exception;
}

cudalog_dumped_fault *cudalog_describe_fault(const cudalog_dump_device *device,
                                             const cudalog_fault *fault) {
    const cudalog_dump_file *const file = device->images->file;
    const cudalog_grid_row *const grid = find_grid(device, fault);
    cudalog_backtrace backtrace;
    cudalog_read_backtrace(device->images, fault, grid != NULL ? grid->kernel : 0, &backtrace);
    const cudalog_fault_kind *const kind =
        cudalog_fault_kind_of(interpret(device->images, fault, &backtrace));

    cudalog_dumped_fault *const told = CUDALOG_NEW(cudalog_dumped_fault);
    cudalog_kernel *const kernel = &told->kernel;
    describe_name(kernel, device->images, grid, fault);
    kernel->fault = kind->name;
    kernel->exception = fault->exception;
    cudalog_describe_backtrace(device->images, &backtrace, kernel);
    /* An assert or a trap stops its thread at once. Any other fault lets it run on. */
    kernel->approximate = fault->past_address && fault->exception != CUDALOG_ASSERT &&
                          fault->exception != CUDALOG_NO_EXCEPTION;
    describe_launch(kernel, fault, grid);
    kernel->device = (cudalog_dumped_device){
        device->row->number, cudalog_read_dump_string(file, device->row->name),
        cudalog_read_dump_string(file, device->row->architecture)};
    kernel->access = cudalog_describe_access(device, fault, kernel->device.architecture);
    told->text = word_fault(kernel, kind);
    told->hint = cudalog_sprint("%s%s", kind->hint,
                                file->problem == NULL && lacks_own_lines(kernel) ? NO_LINES : "");
    told->blame = kind->blame;
    told->code = (uint32_t)cudalog_fault_kind_of(fault->exception)->code;
    told->key = make_key(kernel);
    return told;
}
