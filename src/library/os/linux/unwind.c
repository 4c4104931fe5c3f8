/* The usual unwinder, libgcc's, will not do in someone else's process. Loading it would choose the
 * host's copy of that library, many copies take the loader's lock, and all crash where a stack ends
 * in garbage, as a hand-made coroutine's may. */
#include "library/os/unwind.h"

#include "library/os/linux/frame_index.h"
#include "library/os/linux/readable.h"

typedef struct {
    uintptr_t instruction;
    uintptr_t stack_pointer;
    uintptr_t frame_pointer;
    uintptr_t return_slot; /* where `instruction` was read from */
} registers;

/* Gives 0 for a value that cannot be known. */
__attribute__((no_sanitize_address)) static inline uintptr_t
value_by(cudalog_value_rule rule, const uintptr_t bases[CUDALOG_BASES], uintptr_t *proven) {
    const uintptr_t value = bases[rule.base] + (uintptr_t)rule.offset;
    if (bases[rule.base] == 0 || !rule.stored) {
        return bases[rule.base] != 0 ? value : 0;
    }
    if (value % sizeof value != 0 || !cudalog_prove_readable(value, proven)) {
        return 0;
    }
    return *(const uintptr_t *)value; // NOLINT(performance-no-int-to-ptr)
}

/* Arm can sign a return address, in its top bits. */
static uintptr_t without_signature(uintptr_t address) {
#ifdef __aarch64__
    __asm__("mov x30, %0; hint #7 /* xpaclri */; mov %0, x30" : "+r"(address) : : "x30");
#endif
    return address;
}

static bool step_to_caller(registers *frame, cudalog_frame_rules rules, uintptr_t *proven) {
    uintptr_t bases[CUDALOG_BASES] = {[CUDALOG_BASE_STACK_POINTER] = frame->stack_pointer,
                                      [CUDALOG_BASE_FRAME_POINTER] = frame->frame_pointer};
    const uintptr_t stack_pointer = value_by(rules.stack_pointer, bases, proven);
    bases[CUDALOG_BASE_CALLERS_STACK_POINTER] = stack_pointer;
    const uintptr_t resumes_at = without_signature(value_by(rules.return_address, bases, proven));
    /* A signal handler may have a stack of its own. */
    if (resumes_at == 0 || (stack_pointer <= frame->stack_pointer && !rules.after_signal)) {
        return false;
    }
    const cudalog_value_rule slot = rules.return_address;
    /* One byte before a return address is inside the call, and so on the call's line. */
    *frame = (registers){rules.after_signal ? resumes_at : resumes_at - 1, stack_pointer,
                         value_by(rules.frame_pointer, bases, proven),
                         slot.stored ? bases[slot.base] + (uintptr_t)slot.offset : 0};
    return true;
}

static cudalog_place place_of(const registers *frame) {
    return cudalog_locate((const void *)frame->instruction); // NOLINT(performance-no-int-to-ptr)
}

__attribute__((noinline)) bool cudalog_unwind(cudalog_frame_visitor visit, void *context) {
    registers frame = {0}; /* CUDA runs on no third kind of processor */
#if defined(__x86_64__)
    __asm__ volatile("mov %%rbp, %2; mov %%rsp, %1; lea 0(%%rip), %0"
                     : "=r"(frame.instruction), "=r"(frame.stack_pointer),
                       "=r"(frame.frame_pointer));
#elif defined(__aarch64__)
    /* To name x30 makes the compiler save the return address first. */
    __asm__ volatile("mov %2, x29; mov %1, sp; adr %0, ."
                     : "=r"(frame.instruction), "=r"(frame.stack_pointer), "=r"(frame.frame_pointer)
                     :
                     : "x30");
#endif
    cudalog_place call = place_of(&frame);
    /* No walk relies on another's proof: a coroutine's stack may have been unmapped in between. */
    uintptr_t proven = frame.stack_pointer;
    for (cudalog_frame_rules rules;
         cudalog_find_frame_rules(call.frame_index, frame.instruction, &rules);) {
        if (!step_to_caller(&frame, rules, &proven)) {
            return rules.return_address.base == CUDALOG_BASE_UNKNOWN;
        }
        if (frame.instruction - call.start < call.size) {
            call.address = frame.instruction;
        } else {
            call = place_of(&frame);
        }
        call.return_slot = frame.return_slot;
        if (!visit(context, call)) {
            return true;
        }
    }
    return false;
}
