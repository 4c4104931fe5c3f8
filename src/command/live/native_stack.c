/* Unwinds a sample with libdwfl. */
#include "command/live/looks.h"
#include "library/core/call_site.h"
#include "library/os/linux/frame_index.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Of a blocked thread, Linux tells only the stack pointer and the instruction. But the frames of
 * code that is not optimised, and of all code on recent Ubuntu and Fedora, hang on the frame
 * pointer. On x86-64 this works it out from the function's code, with no stop.
 *
 * Such a function begins: push %rbp; mov %rsp,%rbp; pushes of the registers that it saves;
 * sub $SIZE,%rsp. Its SIZE bytes of variables may hold the return addresses of earlier calls, so we
 * skip them. Of the few words above, the first return address is its own. */

enum {
    LONGEST_FUNCTION = 1 << 16,
    LONGEST_PROLOGUE = 96,
    MOST_PUSHED = 96, /* bytes: five registers, and the arguments of the call that it is in */
    ALIGNMENT = 16,
    PROBED_STEP = 4096 /* a larger frame is made in such steps, against a clash of stacks */
};

typedef struct {
    uint64_t start;
    size_t size; /* 0 if it is not known */
    uint8_t code[LONGEST_FUNCTION + sizeof(uint64_t)];
} function;

static int32_t number_at(const uint8_t *code) {
    int32_t number;
    memcpy(&number, code, sizeof number);
    return number;
}

static void read_function(const cudalog_space *space, uint64_t address, function *out) {
    Dwarf_Addr bias = 0;
    Elf *const elf = dwfl_module_getelf(dwfl_addrmodule(space->session, address), &bias);
    GElf_Phdr segment;
    out->size = 0;
    for (int i = 0; gelf_getphdr(elf, i, &segment) != NULL; i++) {
        const Elf_Data *const index =
            segment.p_type == PT_GNU_EH_FRAME
                ? elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_WORD)
                : NULL;
        const uint64_t base = bias + segment.p_vaddr;
        int64_t bounds[2];
        if (index != NULL &&
            cudalog_find_function(index->d_buf, index->d_size, (int64_t)(address - base), bounds)) {
            const int64_t size = bounds[1] - bounds[0];
            out->start = base + (uint64_t)bounds[0];
            const ssize_t got =
                pread(space->memory, out->code,
                      size < LONGEST_FUNCTION ? (size_t)size : LONGEST_FUNCTION, (off_t)out->start);
            out->size = got > 0 ? (size_t)got : 0;
        }
    }
    memset(out->code + out->size, 0, sizeof(uint64_t));
}

/* As for alloca: and $N,%rsp; or sub or mov of a register other than %rbp to it. Bytes that only
 * look so cost the answer, and never make it wrong. */
static bool resizes_frame(const uint8_t *at) {
    const bool is_to_stack_pointer = (at[0] == 0x48 || at[0] == 0x4c) && (at[2] & 0xc7) == 0xc4;
    return is_to_stack_pointer &&
           (at[1] == 0x29 || (at[1] == 0x89 && memcmp(at, "\x48\x89\xec", 3) != 0) ||
            ((at[1] == 0x83 || at[1] == 0x81) && at[2] == 0xe4));
}

/* -1 if it is not fixed. */
static int64_t size_of_variables(const function *own) {
    const uint8_t *const end = own->code + own->size;
    const uint8_t *const prologue = memmem(own->code, own->size, "\x48\x89\xe5", 3);
    for (const uint8_t *at = own->code; at < end; at++) {
        if (prologue == NULL || resizes_frame(at)) {
            return -1;
        }
    }
    for (const uint8_t *at = prologue; at < end && at < prologue + LONGEST_PROLOGUE; at++) {
        if (memcmp(at, "\x48\x83\xec", 3) == 0 || memcmp(at, "\x48\x83\xc4\x80", 4) == 0) {
            return at[3]; /* the second is add $-128,%rsp */
        }
        if (memcmp(at, "\x48\x81\xec", 3) == 0) {
            return number_at(at + 3) != PROBED_STEP ? number_at(at + 3) : -1;
        }
    }
    return 0;
}

/* A call of another module's function goes to a stub: [endbr64] [bnd] jmp *SLOT(%rip). */
static uint64_t past_stub(const cudalog_space *space, uint64_t target) {
    uint8_t code[16] = {0};
    cudalog_peek(space, target, code, sizeof code);
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += code[at] == 0xf2;
    return memcmp(code + at, "\xff\x25", 2) == 0
               ? cudalog_follow(space, target + at + 6, (uint64_t)number_at(code + at + 2))
               : target;
}

/* As a function does whose last call is compiled as a jump. */
static bool jumps_to(const cudalog_space *space, uint64_t from, uint64_t start) {
    static function other;
    read_function(space, from, &other);
    for (size_t i = 1; i < other.size; i++) {
        const int64_t distance = (int64_t)(start - (other.start + i));
        if (number_at(other.code + i) + 4LL == distance ||
            (other.code[i - 1] == 0xeb && (int8_t)other.code[i] + 1 == distance)) {
            return true;
        }
    }
    return false;
}

static bool is_after_call_of(const cudalog_space *space, uint64_t address, uint64_t start) {
    uint8_t before[8];
    const uint8_t *const end = before + sizeof before;
    Dwfl_Module *const module = cudalog_module_at_address(space, address);
    if (module == NULL || !cudalog_peek(space, address - sizeof before, before, sizeof before)) {
        return false;
    }
    const uint64_t target = address + (uint64_t)number_at(end - 4);
    if (end[-5] == 0xe8 && cudalog_module_at_address(space, target) == module) {
        const uint64_t callee = past_stub(space, target);
        return callee == start || jumps_to(space, callee, start);
    }
    for (const uint8_t *at = before + 1; at < end - 1; at++) {
        if (at[0] == 0xff && (at[1] & 0x38) == 0x10) { /* through a pointer, to anywhere */
            return true;
        }
    }
    return false;
}

/* For the frame with that instruction and stack pointer. 0 unless the function's frame has a fixed
 * size, and ends at the return address of a call that can have led to it. */
static uint64_t find_frame_pointer(const cudalog_space *space, uint64_t instruction,
                                   uint64_t stack_pointer) {
    static function own;
    read_function(space, instruction, &own);
    const int64_t size =
        own.size != 0 && own.size < LONGEST_FUNCTION ? size_of_variables(&own) : -1;
    const uint64_t lowest = (stack_pointer + (uint64_t)size) / ALIGNMENT * ALIGNMENT;
    for (uint64_t frame = lowest; size >= 0 && frame <= lowest + MOST_PUSHED; frame += ALIGNMENT) {
        if (is_after_call_of(space, cudalog_follow(space, frame, sizeof frame), own.start)) {
            return frame;
        }
    }
    return 0;
}

enum {
    MOST_STEPS = 1024
};

/* libdwfl takes one argument for all its callbacks, once. */
static struct {
    const cudalog_space *space;
    const cudalog_sample *sample;
    uint64_t frame_pointer; /* where the sample lacks it and we have worked it out; else 0 */
    uint64_t end_of_reads;  /* a frame's last word is its return address */
    size_t steps;
    size_t depth;
    cudalog_frame frames[MOST_STEPS];
    bool whole;
    struct {
        uint64_t instruction;
        uint64_t stack_pointer;
        bool hangs_on_frame_pointer;
    } last; /* of the frames so far */
} walk;

static pid_t list_no_threads(Dwfl *session, void *unused, void **thread) {
    (void)session, (void)unused, (void)thread;
    return 0;
}

static bool accept_thread(Dwfl *session, pid_t tid, void *unused, void **thread) {
    (void)session, (void)tid, (void)unused, (void)thread;
    return true;
}

/* Past the copy lie the outer frames, which are the last to change. */
static bool read_word(Dwfl *session, Dwarf_Addr address, Dwarf_Word *word, void *unused) {
    (void)session, (void)unused;
    if (address + sizeof *word > walk.end_of_reads) {
        walk.end_of_reads = address + sizeof *word;
    }
    const uint64_t offset = address - walk.sample->registers.general[CUDALOG_STACK_POINTER];
    if (offset >= walk.sample->stack_size || walk.sample->stack_size - offset < sizeof *word) {
        return cudalog_peek(walk.space, address, word, sizeof *word);
    }
    memcpy(word, walk.sample->stack + offset, sizeof *word);
    return true;
}

static bool set_registers(Dwfl_Thread *thread, void *unused) {
    (void)unused;
    const cudalog_registers *const known = &walk.sample->registers;
    dwfl_thread_state_register_pc(thread, known->instruction);
    if (walk.sample->has_registers) {
        return dwfl_thread_state_registers(thread, 0, CUDALOG_REGISTERS, known->general);
    }
    if (walk.frame_pointer != 0) {
        dwfl_thread_state_registers(thread, CUDALOG_FRAME_POINTER, 1, &walk.frame_pointer);
    }
    return dwfl_thread_state_registers(thread, CUDALOG_STACK_POINTER, 1,
                                       known->general + CUDALOG_STACK_POINTER);
}

/* False if the binary has no rules for that address. libdwfl would then guess. */
static bool find_rules(Dwfl_Module *module, Dwarf_Addr address) {
    Dwarf_Addr bias = 0;
    Dwarf_Frame *rules;
    Dwarf_CFI *const table = dwfl_module_eh_cfi(module, &bias);
    if (dwarf_cfi_addrframe(table, address - bias, &rules) != 0) {
        return false;
    }
    Dwarf_Op room[3];
    Dwarf_Op *operations = NULL;
    size_t count = 0;
    const int return_address = dwarf_frame_info(rules, NULL, NULL, NULL);
    walk.whole = dwarf_frame_register(rules, return_address, room, &operations, &count) == 0 &&
                 count == 0 && operations != NULL;
    walk.last.hangs_on_frame_pointer = dwarf_frame_cfa(rules, &operations, &count) == 0 &&
                                       count == 1 && operations->atom == DW_OP_bregx &&
                                       operations->number == CUDALOG_FRAME_POINTER;
    free(rules);
    return true;
}

static int add_frame(Dwfl_Frame *frame, void *unused) {
    (void)unused;
    Dwarf_Addr address;
    bool is_current;
    walk.last.stack_pointer = walk.end_of_reads; /* before libdwfl looks at the caller */
    walk.last.hangs_on_frame_pointer = false;
    if (!dwfl_frame_pc(frame, &address, &is_current)) {
        return DWARF_CB_ABORT;
    }
    /* One byte before a return address is inside the call. So it is after a system call. */
    address -=
        !is_current || (walk.steps == 0 && walk.sample->blocked && walk.sample->call.number >= 0);
    walk.last.instruction = address;
    Dwfl_Module *const module = cudalog_module_at_address(walk.space, address);
    if (module == NULL) {
        return DWARF_CB_ABORT;
    }
    Dwarf_Addr bias = 0;
    if (dwfl_module_getelf(module, &bias) == NULL) {
        dwfl_module_info(module, NULL, &bias, NULL, NULL, NULL, NULL, NULL);
    }
    const char *const name = cudalog_name_of_module(module);
    if (walk.depth == 0 || walk.frames[walk.depth - 1].module != name ||
        !cudalog_is_python_module(name)) {
        walk.frames[walk.depth++] = (cudalog_frame){name, address - bias};
    }
    return find_rules(module, address) && !walk.whole && ++walk.steps < MOST_STEPS ? DWARF_CB_OK
                                                                                   : DWARF_CB_ABORT;
}

static void walk_with(uint64_t frame_pointer) {
    walk.frame_pointer = frame_pointer;
    walk.end_of_reads = walk.sample->registers.general[CUDALOG_STACK_POINTER];
    walk.steps = walk.depth = 0;
    walk.whole = walk.last.hangs_on_frame_pointer = false;
    if (walk.sample->blocked || walk.sample->has_registers) {
        dwfl_getthread_frames(walk.space->session, walk.sample->tid, add_frame, NULL);
    }
}

/* No frame so far has saved the frame pointer, so the thread still has the last one's. What we work
 * out counts only if it leads out to where the thread began. */
static void walk_on_without_frame_pointer(void) {
#ifdef __x86_64__
    const uint64_t found =
        find_frame_pointer(walk.space, walk.last.instruction, walk.last.stack_pointer);
    if (found != 0) {
        walk_with(found);
    }
    if (found != 0 && !walk.whole) {
        walk_with(0);
    }
#endif
}

void cudalog_unwind_sample(const cudalog_space *space, const cudalog_sample *sample,
                           cudalog_native_stack *out) {
    static const Dwfl_Thread_Callbacks CALLBACKS = {.next_thread = list_no_threads,
                                                    .get_thread = accept_thread,
                                                    .memory_read = read_word,
                                                    .set_initial_registers = set_registers};
    if (walk.space != space) {
        dwfl_attach_state(space->session, NULL, space->pid, &CALLBACKS, NULL);
    }
    walk.space = space;
    walk.sample = sample;
    walk_with(0);
    if (!walk.whole && !sample->has_registers && walk.last.hangs_on_frame_pointer) {
        walk_on_without_frame_pointer();
    }
    out->depth = cudalog_shorten_stack(walk.frames, walk.depth);
    out->whole = walk.whole;
    memcpy(out->frames, walk.frames, out->depth * sizeof *out->frames);
}
