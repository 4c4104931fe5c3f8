#include "report/frames/inlining.h"

#include <dwarf.h>

enum {
    DEEPEST_SCOPE = 256
};

/* Outermost first. */
typedef struct {
    size_t count;
    Dwarf_Die scopes[CUDALOG_MOST_INLINED - 1];
} inlined_scopes;

/* dwarf_getscopes walks a unit twice, and finds nothing in a namespace or after link-time
 * optimisation. */
static void find_inlined(Dwarf_Die *unit, Dwarf_Addr address, inlined_scopes *found) {
    Dwarf_Die path[DEEPEST_SCOPE];
    size_t depth = 0;
    size_t floor = 0; /* the scopes above this depth hold the address, so are never left */
    bool more = dwarf_child(unit, &path[0]) == 0;
    while (more || depth > floor) {
        Dwarf_Die *const scope = &path[more ? depth : --depth];
        const int tag = more ? dwarf_tag(scope) : 0;
        const bool holds = (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
                            tag == DW_TAG_lexical_block) &&
                           dwarf_haspc(scope, address) > 0;
        if (holds && tag == DW_TAG_inlined_subroutine && found->count < CUDALOG_MOST_INLINED - 1) {
            found->scopes[found->count++] = *scope;
        }
        if ((holds || tag == DW_TAG_namespace) && depth + 1 < DEEPEST_SCOPE) {
            more = dwarf_child(scope, &path[++depth]) == 0;
            floor = holds ? depth : floor;
        } else {
            more = dwarf_siblingof(scope, scope) == 0;
        }
    }
}

static const char *name_of(Dwarf_Die *function) {
    static const unsigned NAMES[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *name = NULL;
    for (size_t i = 0; name == NULL && i < sizeof NAMES / sizeof *NAMES; i++) {
        Dwarf_Attribute attribute;
        name = dwarf_formstring(dwarf_attr_integrate(function, NAMES[i], &attribute));
    }
    return cudalog_or_empty(name);
}

static Dwarf_Word number_of(Dwarf_Die *scope, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(scope, name, &attribute), &number);
    return number;
}

size_t cudalog_expand_inlined(Dwarf_Die *unit, Dwarf_Addr address,
                              cudalog_call calls[CUDALOG_MOST_INLINED]) {
    inlined_scopes found = {0};
    Dwarf_Files *files = NULL;
    if (dwarf_getsrcfiles(unit, &files, NULL) == 0) {
        find_inlined(unit, address, &found);
    }
    for (size_t i = 0; i < found.count; i++) {
        Dwarf_Die *const scope = &found.scopes[found.count - 1 - i];
        calls[i + 1] = calls[i];
        calls[i + 1].file = cudalog_or_empty(
            dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, &calls[i + 1].file_size));
        calls[i + 1].line = (int)number_of(scope, DW_AT_call_line);
        calls[i].function = name_of(scope);
        calls[i].inlined = true;
    }
    return found.count + 1;
}
