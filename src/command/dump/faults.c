#include "command/common/array.h"
#include "command/dump/parts.h"

#include <stdlib.h>

/* Where the walk through a device's SMs, blocks and warps stands. */
typedef struct {
    cudalog_dump_file *file;
    cudalog_faults *found;
    bool traps; /* it looks for those instead of exceptions */
    size_t sm;
    const cudalog_sm_row *sm_row;
    const cudalog_block_row *block;
    bool sm_explained; /* a warp of this SM shows the SM's exception */
} walk;

static int compare_xyz(cudalog_xyz one, cudalog_xyz other) {
    return one.z != other.z   ? CUDALOG_ORDER(one.z, other.z)
           : one.y != other.y ? CUDALOG_ORDER(one.y, other.y)
                              : CUDALOG_ORDER(one.x, other.x);
}

static bool is_better_example(const cudalog_fault *one, const cudalog_fault *known) {
    if (one->warps == 0 || known->warps == 0) {
        return known->warps == 0 && (one->warps != 0 || !known->has_grid);
    }
    const int order = compare_xyz(one->block, known->block);
    return order != 0 ? order < 0
                      : compare_xyz(one->first_thread.index, known->first_thread.index) < 0;
}

static void add(const walk *at, cudalog_fault fault) {
    cudalog_faults *const found = at->found;
    cudalog_fault *known = found->faults;
    while (known < found->faults + found->count &&
           (known->exception != fault.exception || known->address != fault.address)) {
        known++;
    }
    if (known == found->faults + CUDALOG_MOST_FAULTS) {
        found->too_many = true;
        return;
    }
    if (known == found->faults + found->count) {
        found->count++;
        *known = (cudalog_fault){0};
    }
    const size_t warps = known->warps + fault.warps;
    const size_t sms = known->sms + (known->sms == 0 || known->last_sm != at->sm);
    if (is_better_example(&fault, known)) {
        *known = fault;
    }
    known->warps = warps;
    known->sms = sms;
    known->last_sm = at->sm;
}

/* Threads that diverged are in the table too, and stand elsewhere. */
static void take_threads(cudalog_fault *fault, cudalog_dump_table table, size_t first) {
    const cudalog_thread_row *const threads = table.rows;
    fault->first_thread = threads[first];
    fault->thread_table = table.section;
    fault->first_thread_row = first;
    for (size_t i = first; i < table.count; i++) {
        if (threads[i].exception == threads[first].exception &&
            threads[i].next_instruction == threads[first].next_instruction) {
            fault->last_thread = threads[i].index;
            fault->thread_count++;
        }
    }
}

/* The first thread with an exception, or else the first that was running, or else `count`. */
static size_t first_suspect(cudalog_dump_table table, const cudalog_warp_row *warp) {
    const cudalog_thread_row *const threads = table.rows;
    size_t running = table.count;
    for (size_t i = 0; i < table.count; i++) {
        if (threads[i].exception != CUDALOG_NO_EXCEPTION) {
            return i;
        }
        if (running == table.count &&
            warp->active_lanes >> threads[i].lane % CUDALOG_WARP_SIZE & 1) {
            running = i;
        }
    }
    return running;
}

static void look_at_warp(walk *at, const cudalog_warp_row *warp, cudalog_dump_table threads) {
    cudalog_fault fault = {
        .warps = 1, .has_grid = true, .grid = at->block->grid, .block = at->block->index};
    const size_t suspect = first_suspect(threads, warp);
    if (suspect < threads.count) {
        take_threads(&fault, threads, suspect);
    }
    fault.exception = fault.first_thread.exception;
    if (fault.exception == CUDALOG_NO_EXCEPTION && warp->has_fault_address) {
        fault.exception = at->sm_row->exception;
    }
    if (at->traps ? warp->at_breakpoint != 0 : fault.exception != CUDALOG_NO_EXCEPTION) {
        fault.past_address = !warp->has_fault_address;
        fault.address =
            fault.past_address ? fault.first_thread.next_instruction : warp->fault_address;
        at->sm_explained = at->sm_explained || fault.exception == at->sm_row->exception;
        add(at, fault);
    }
}

static void look_at_block(walk *at, const cudalog_section *blocks, size_t block) {
    const cudalog_dump_table warps =
        cudalog_read_table(at->file, CUDALOG_DUMP_WARPS, blocks, block, sizeof(cudalog_warp_row));
    for (size_t i = 0; i < warps.count; i++) {
        const cudalog_dump_table threads = cudalog_read_table(
            at->file, CUDALOG_DUMP_THREADS, warps.section, i, sizeof(cudalog_thread_row));
        look_at_warp(at, (const cudalog_warp_row *)warps.rows + i, threads);
        free(threads.rows);
    }
    free(warps.rows);
}

static void look_at_sm(walk *at, const cudalog_section *sms) {
    const cudalog_dump_table blocks =
        cudalog_read_table(at->file, CUDALOG_DUMP_BLOCKS, sms, at->sm, sizeof(cudalog_block_row));
    const cudalog_sm_row *const sm = at->sm_row;
    cudalog_fault exited = {.exception = sm->exception,
                            .address = sm->has_fault_address ? sm->fault_address : 0};
    at->sm_explained = false;
    for (size_t i = 0; i < blocks.count; i++) {
        at->block = (const cudalog_block_row *)blocks.rows + i;
        exited.has_grid = i == 0 || (exited.has_grid && exited.grid == at->block->grid);
        exited.grid = at->block->grid;
        look_at_block(at, blocks.section, i);
    }
    if (sm->exception != CUDALOG_NO_EXCEPTION && !at->sm_explained) {
        add(at, exited);
    }
    free(blocks.rows);
}

/* An SM that names no instruction adds nothing to a fault of its kind that has one. */
static void fold_placeless(cudalog_faults *found) {
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++) {
        const cudalog_fault *const fault = &found->faults[i];
        bool folded = false;
        for (size_t j = 0; fault->address == 0 && !folded && j < found->count; j++) {
            folded =
                found->faults[j].address != 0 && found->faults[j].exception == fault->exception;
        }
        if (!folded) {
            found->faults[kept++] = *fault;
        }
    }
    found->count = kept;
}

void cudalog_find_faults(cudalog_dump_file *file, const cudalog_section *devices, size_t device,
                         cudalog_faults *out) {
    const cudalog_dump_table sms =
        cudalog_read_table(file, CUDALOG_DUMP_SMS, devices, device, sizeof(cudalog_sm_row));
    out->count = 0;
    out->too_many = false;
    /* A trap raises no exception, and only leaves its warp at a breakpoint. */
    for (int pass = 0; pass < 2 && out->count == 0; pass++) {
        walk at = {.file = file, .found = out, .traps = pass == 1};
        for (; at.sm < sms.count; at.sm++) {
            at.sm_row = (const cudalog_sm_row *)sms.rows + at.sm;
            look_at_sm(&at, sms.section);
        }
    }
    fold_placeless(out);
    free(sms.rows);
}
