/* The stand-in GPU's kernels with parameters, and its graphs. Nothing here is ever freed. */
#include "gpu.h"

#include <stdlib.h>
#include <string.h>

#define WORD(pointer) ((uint64_t)(uintptr_t)(pointer))
#define WORDS(...) ((const uint64_t[]){__VA_ARGS__})

enum {
    MOST_KERNELS = 16,
    MOST_PARAMETERS = 48,
    MOST_GRAPHS = 16,
    MOST_NODES = 256
};

static struct declaration {
    char name[256];
    size_t count;
    size_t sizes[MOST_PARAMETERS];
    size_t offsets[MOST_PARAMETERS];
} declarations[MOST_KERNELS];
static size_t declared;

struct standin_node {
    standin_graph *child; /* NULL for a kernel */
    bool is_conditional;
    cudalog_kernel_call kernel;
    uint64_t values[MOST_PARAMETERS];
    const void *arguments[MOST_PARAMETERS];
};

void standin_declare(const char *kernel, const char *sizes) {
    struct declaration *const next = &declarations[declared++];
    strncpy(next->name, kernel, sizeof next->name - 1);
    size_t end = 0;
    for (char *rest; *sizes != '\0'; sizes = rest, next->count++) {
        const size_t size = strtoul(sizes, &rest, 10);
        const size_t alignment = size < 8 ? size : 8;
        next->sizes[next->count] = size;
        next->offsets[next->count] = (end + alignment - 1) / alignment * alignment;
        end = next->offsets[next->count] + size;
    }
}

static const struct declaration *declaration_of(const char *kernel) {
    static const struct declaration NONE;
    for (size_t i = 0; i < declared; i++) {
        if (strcmp(declarations[i].name, kernel) == 0) {
            return &declarations[i];
        }
    }
    return &NONE;
}

static int tell_parameter(const char *function, bool takes_it, const char *kernel, size_t index,
                          size_t *offset, size_t *size) {
    const struct declaration *const known = declaration_of(kernel);
    if (!takes_it) {
        abort(); /* what the real driver does with the wrong kind of handle is not known */
    }
    if (index >= known->count) {
        return standin_logged(function, 1);
    }
    *offset = known->offsets[index];
    *size = known->sizes[index];
    return 0;
}

int cuFuncGetParamInfo(const char *function, size_t index, size_t *offset, size_t *size) {
    return tell_parameter(__func__, function[0] != 'K', function, index, offset, size);
}

int cuKernelGetParamInfo(const char *kernel, size_t index, size_t *offset, size_t *size) {
    return tell_parameter(__func__, kernel[0] == 'K', kernel, index, offset, size);
}

static int count_parameters(const char *kernel, size_t *count) {
    *count = declaration_of(kernel)->count;
    return 0;
}

/* With STANDIN_BEFORE_13_2 set, dlsym finds neither. */
typedef int counter(const char *kernel, size_t *count);
__attribute__((used)) static counter *choose_counter(void) {
    return getenv("STANDIN_BEFORE_13_2") == NULL ? count_parameters : NULL;
}
counter cuFuncGetParamCount __attribute__((ifunc("choose_counter")));
counter cuKernelGetParamCount __attribute__((ifunc("choose_counter")));

standin_graph *standin_new_graph(void) {
    static standin_graph graphs[MOST_GRAPHS];
    static size_t count;
    graphs[count] = (standin_graph){.name = "graph"};
    return &graphs[count++];
}

static void *pointer_at(uint64_t word) {
    return (void *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr)
}

/* As the real driver does, it keeps a copy of the arguments. */
standin_node *standin_add_node(standin_graph *graph, const cudalog_kernel_call *kernel) {
    static standin_node nodes[MOST_NODES];
    static size_t count;
    standin_node *const node = graph->nodes[graph->count++] = &nodes[count++];
    if (kernel != NULL) {
        const struct declaration *const known = declaration_of(pointer_at(kernel->function));
        for (size_t i = 0; i < known->count; i++) {
            memcpy(&node->values[i], kernel->arguments[i],
                   known->sizes[i] < 8 ? known->sizes[i] : 8);
            node->arguments[i] = &node->values[i];
        }
        node->kernel = *kernel;
        node->kernel.arguments = node->arguments;
    }
    return node;
}

static int add_kernel(const uint64_t *words) {
    *(standin_node **)pointer_at(words[0]) =
        standin_add_node(pointer_at(words[1]), pointer_at(words[4]));
    return 0;
}

int cuGraphAddKernelNode_v2(standin_node **node, standin_graph *graph, const void *after,
                            size_t count, const cudalog_kernel_call *kernel) {
    return standin_call(689, __func__,
                        WORDS(WORD(node), WORD(graph), WORD(after), count, WORD(kernel)),
                        add_kernel);
}

int cuGraphAddChildGraphNode(standin_node **node, standin_graph *graph, const void *after,
                             size_t count, standin_graph *child) {
    (void)after, (void)count;
    *node = standin_add_node(graph, NULL);
    (*node)->child = child;
    return 0;
}

void standin_add_conditional_node(standin_graph *graph) {
    standin_add_node(graph, NULL)->is_conditional = true;
}

static int instantiate(const uint64_t *words) {
    *(const char **)pointer_at(words[0]) = ((const standin_graph *)pointer_at(words[1]))->name;
    return 0;
}

int cuGraphInstantiateWithFlags(const char **instance, standin_graph *graph, uint64_t flags) {
    return standin_call(643, __func__, WORDS(WORD(instance), WORD(graph), flags), instantiate);
}

static int succeed(const uint64_t *words) {
    (void)words;
    return 0;
}

int cuGraphExecUpdate_v2(const char *instance, standin_graph *graph, void *outcome) {
    return standin_call(696, __func__, WORDS(WORD(instance), WORD(graph), WORD(outcome)), succeed);
}

int cuGraphExecKernelNodeSetParams_v2(const char *instance, standin_node *node,
                                      const cudalog_kernel_call *kernel) {
    return standin_call(692, __func__, WORDS(WORD(instance), WORD(node), WORD(kernel)), succeed);
}

int cuGraphNodeSetEnabled(const char *instance, standin_node *node, unsigned is_enabled) {
    return standin_call(650, __func__, WORDS(WORD(instance), WORD(node), is_enabled), succeed);
}

int cuStreamGetCaptureInfo_v3(uint64_t stream, int *status, uint64_t *id, standin_graph **graph,
                              standin_node *const **nodes, const void **edges, size_t *count) {
    const standin_graph *const captured = standin_captured_by(stream);
    (void)id, (void)graph;
    *status = captured != NULL;
    *count = captured != NULL && captured->count != 0;
    *nodes = *count != 0 ? &captured->nodes[captured->count - 1] : NULL;
    *edges = NULL;
    return 0;
}

int cuGraphGetNodes(const standin_graph *graph, standin_node **nodes, size_t *count) {
    for (size_t i = 0; nodes != NULL && i < *count && i < graph->count; i++) {
        nodes[i] = graph->nodes[i];
    }
    *count = graph->count;
    return 0;
}

int cuGraphNodeGetType(const standin_node *node, int *type) {
    *type = node->is_conditional  ? CUDALOG_CU_CONDITIONAL_NODE
            : node->child != NULL ? CUDALOG_CU_CHILD_GRAPH_NODE
                                  : CUDALOG_CU_KERNEL_NODE;
    return 0;
}

int cuGraphChildGraphNodeGetGraph(const standin_node *node, standin_graph **graph) {
    *graph = node->child;
    return 0;
}

int cuGraphKernelNodeGetParams_v2(const standin_node *node, cudalog_kernel_call *kernel) {
    *kernel = node->kernel;
    return 0;
}
