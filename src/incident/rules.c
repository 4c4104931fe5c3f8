#include "incident/rules.h"

#include "base/buffer.h"
#include "base/glob.h"

/* Each built-in rule spells out the whole cause, line for line. An incident with a line more or
 * less is something else, and stays primary. No cause here starts with a wildcard. */
static const struct {
    const char *api;
    int32_t code;
    const char *cause;
} BUILTIN[] = {
    /* The runtime asks for the current device to learn whether this thread has a context yet. The
     * same cause from any other API is a real mistake. */
    {"cuCtxGetDevice", 201, "No CUDA context is current to the calling thread"},

    /* Bindings that are newer than the driver ask for every entry point they know, and do without
     * the ones that they are refused. */
    {"cuGetProcAddress", 1, "cudaVersion argument (*) exceeds the driver version (*)"},

    /* Loading a library, as CuPy's matrix product does, looks for the compiler's internal helpers
     * among its kernels. No call fails. */
    {"", 0, "Kernel ($__internal_*) cannot be found in library"},

    /* NCCL tries each of its symmetric-memory kernels, some built only for newer GPUs, and keeps
     * the ones that load. Any other kernel with no code for this GPU is a wrong build. */
    {"cuLibraryGetKernel", 209,
     "Error handling fatbinary*\n"
     "No available relocatable PTX entries for GPU\n"
     "No device code available for GPU ISA *\n"
     "Kernel (_Z*ncclSym*DevKernel_*) cannot be found in library due to compilation error*"},

    /* PyTorch's expandable segments ask for memory with a fabric handle, and use another type of
     * handle where that is not permitted. Running out of memory is code 2, and stays primary. */
    {"cuMemCreate", 800, "Failed to allocate physical memory"},
};

static size_t count_newlines(const char *text) {
    size_t count = 0;
    while ((text = strchr(text, '\n')) != NULL) {
        text++;
        count++;
    }
    return count;
}

/* The driver names its entry points with suffixes, such as _v2 and _ptsz. */
static bool matches(const char *api, const char *cause, const cudalog_record *incident) {
    return (cudalog_glob(api, incident->api, strcspn(incident->api, "_")) ||
            cudalog_glob(api, incident->api, strlen(incident->api))) &&
           (strcmp(cause, incident->cause) == 0 ||
            cudalog_glob(cause, incident->cause, strlen(incident->cause)));
}

static bool matches_builtin(const cudalog_record *incident) {
    for (size_t i = 0; i < CUDALOG_COUNT_OF(BUILTIN); i++) {
        if (BUILTIN[i].code == incident->code && BUILTIN[i].cause[0] == incident->cause[0] &&
            matches(BUILTIN[i].api, BUILTIN[i].cause, incident) &&
            count_newlines(BUILTIN[i].cause) == count_newlines(incident->cause)) {
            return true;
        }
    }
    return false;
}

static bool matches_set(const cudalog_rule_set *set, const cudalog_record *incident) {
    for (size_t i = 0; i < set->count; i++) {
        if ((set->rules[i].code == 0 || set->rules[i].code == incident->code) &&
            matches(set->rules[i].api, set->rules[i].cause, incident)) {
            return true;
        }
    }
    return false;
}

bool cudalog_is_routine(const cudalog_rules *rules, const cudalog_record *incident) {
    const bool builtin = !rules->program.builtin_off && !rules->environment.builtin_off;
    return (builtin && matches_builtin(incident)) || matches_set(&rules->program, incident) ||
           matches_set(&rules->environment, incident);
}

cudalog_status cudalog_rule_set_add(cudalog_rule_set *set, const cudalog_rule *rule) {
    if (rule->code < 0 || (rule->api == NULL && rule->code == 0 && rule->cause == NULL)) {
        return CUDALOG_ERR_BAD_ARGUMENT;
    }
    const size_t next = set->count;
    if (next == CUDALOG_MAX_RULES ||
        !cudalog_copy_string(set->rules[next].api, sizeof set->rules[next].api,
                             rule->api != NULL ? rule->api : "*") ||
        !cudalog_copy_string(set->rules[next].cause, sizeof set->rules[next].cause,
                             rule->cause != NULL ? rule->cause : "*")) {
        return CUDALOG_ERR_LIMIT;
    }
    set->rules[next].code = rule->code;
    set->count++;
    return CUDALOG_OK;
}

void cudalog_rule_set_copy(cudalog_rule_set *target, const cudalog_rule_set *source) {
    memcpy(target->rules, source->rules, source->count * sizeof source->rules[0]);
    target->count = source->count;
    target->builtin_off = source->builtin_off;
}

/* Cuts the text before `separator`, or all of it, from the front of *rest. */
static cudalog_value take_field(cudalog_value *rest, char separator) {
    const char *const end = memchr(rest->text, separator, rest->length);
    const size_t length = end != NULL ? (size_t)(end - rest->text) : rest->length;
    const size_t taken = end != NULL ? length + 1 : length;
    const cudalog_value field = cudalog_value_trim(rest->text, length);
    *rest = cudalog_value_trim(rest->text + taken, rest->length - taken);
    return field;
}

static bool parse_rule(cudalog_rule_set *set, cudalog_value rest) {
    char api[sizeof set->rules[0].api];
    char cause[sizeof set->rules[0].cause];
    uint32_t code = 0;
    const cudalog_value api_field = take_field(&rest, ':');
    const cudalog_value code_field = take_field(&rest, ':');
    const bool any_code = code_field.length == 0 || cudalog_value_is(code_field, "*");
    if (!cudalog_value_to_string(api_field, api, sizeof api) || strchr(api, ' ') != NULL ||
        !(any_code || cudalog_value_to_number(code_field, INT32_MAX, &code)) ||
        !cudalog_value_to_string(rest, cause, sizeof cause)) {
        return false;
    }
    const cudalog_rule rule = {sizeof rule, api[0] != '\0' ? api : NULL, (int32_t)code,
                               cause[0] != '\0' ? cause : NULL};
    return cudalog_rule_set_add(set, &rule) == CUDALOG_OK;
}

bool cudalog_rule_set_parse(cudalog_rule_set *set, cudalog_value text) {
    bool all_good = true;
    while (text.length != 0) {
        const cudalog_value rule = take_field(&text, ';');
        if (rule.length != 0 && !parse_rule(set, rule)) {
            all_good = false;
        }
    }
    return all_good;
}
