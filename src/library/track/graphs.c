/* A graph can be captured, built, cloned and edited in many ways. So we follow none of that, and
 * read its nodes when it is instantiated. Only their lines must be noted before. */
#include "library/track/graphs.h"

#include "library/base/hash.h"
#include "library/os/clock.h"
#include "library/os/pages.h"
#include "library/track/kernels.h"
#include "library/track/own_calls.h"
#include "library/track/shortcuts.h"
#include "library/track/sites.h"
#include "library/track/store.h"

#include <stdlib.h>

enum {
    MOST_NODES = CUDALOG_TRACK_CAPTURED / 2, /* in one graph */
    INSTANCE_PLACES = 1 << 15,
    INSTANCE_WAYS = 8,
    SITE_TABLES = 16
};

/* An *instance* is a graph that can be replayed: a CUgraphExec. */
typedef struct {
    uint64_t handle; /* 0: this place is free */
    cudalog_track_parts kernels;
    uint64_t last_updated; /* among those. Programs update them in their order */
} instance;

static struct {
    instance instances[INSTANCE_PLACES];   /* guarded by the tracking lock */
    cudalog_shortcuts frames[SITE_TABLES]; /* of the two stacks that added a node */
} * graphs;

bool cudalog_graphs_map(void) {
    static cudalog_pages pages;
    return (graphs = cudalog_pages_of(&pages, sizeof *graphs)) != NULL;
}

/* A node's handle is used again, perhaps by a call that we do not follow. */
static uint64_t node_key(uint64_t node, uint32_t kernel, bool of_python) {
    return cudalog_hash_word(cudalog_hash_word(2 * kernel + of_python, node), 0);
}

static cudalog_shortcuts *table_for(uint64_t key) {
    return &graphs->frames[(key >> 32) % SITE_TABLES];
}

static void note_node(uint64_t node, const cudalog_kernel_call *call, const char *name) {
    const uint32_t kernel = cudalog_kernel_of(call, name);
    const cudalog_track_site site = cudalog_site_here((uint64_t)kernel << 16, true);
    for (int of_python = 0; of_python < 2; of_python++) {
        const uint64_t key = node_key(node, kernel, of_python);
        cudalog_shortcut_add(*table_for(key), key, of_python ? site.python : site.native);
    }
}

static uint32_t frame_of(const cudalog_operation *captured, bool of_python) {
    const uint64_t key = node_key(captured->node, captured->kernel, of_python);
    return cudalog_shortcut_find(*table_for(key), key);
}

/* What the stream captures next will follow the node that it has just added. */
void cudalog_graphs_note_capture(const cudalog_driver_call *call) {
    int status;
    const uint64_t *nodes;
    const void *edges;
    size_t count = 0;
    if (CUDALOG_OWN_CALL(cuStreamGetCaptureInfo_v3, cudalog_call_stream(call), &status, NULL, NULL,
                         &nodes, &edges, &count) == 0 &&
        count == 1) {
        const cudalog_kernel_call kernel = cudalog_call_kernel(call);
        note_node(nodes[0], &kernel, call->kernel);
    }
}

/* Its place, or else a free one, or else another's. Needs the tracking lock. */
static instance *place_of_instance(uint64_t handle) {
    instance *const ways = &graphs->instances[cudalog_hash_word(0, handle) %
                                              (INSTANCE_PLACES / INSTANCE_WAYS) * INSTANCE_WAYS];
    instance *oldest = ways;
    for (instance *way = ways; way != ways + INSTANCE_WAYS; way++) {
        if (way->handle == handle || way->handle == 0) {
            return way;
        }
        oldest = way->kernels.first < oldest->kernels.first ? way : oldest;
    }
    return oldest;
}

static void set_kernels(uint64_t handle, cudalog_track_parts kernels) {
    cudalog_store_lock();
    *place_of_instance(handle) = (instance){handle, kernels, 0};
    cudalog_store_unlock();
}

cudalog_track_parts cudalog_kernels_of_graph(uint64_t handle) {
    cudalog_store_lock();
    const instance *const known = place_of_instance(handle);
    const cudalog_track_parts kernels =
        known->handle == handle ? known->kernels : (cudalog_track_parts){0};
    cudalog_store_unlock();
    return kernels;
}

typedef struct {
    uint64_t *handles;
    size_t count;
} node_list;

static bool append_nodes(node_list *nodes, uint64_t graph) {
    size_t count = 0;
    const int result = CUDALOG_OWN_CALL(cuGraphGetNodes, graph, NULL, &count);
    if (result != 0 || count == 0) {
        return result == 0;
    }
    uint64_t *const more = nodes->count + count <= MOST_NODES
                               ? realloc(nodes->handles, (nodes->count + count) * sizeof *more)
                               : NULL;
    if (more == NULL) {
        return false;
    }
    nodes->handles = more;
    const bool has_them =
        CUDALOG_OWN_CALL(cuGraphGetNodes, graph, more + nodes->count, &count) == 0;
    nodes->count += count;
    return has_them;
}

/* Those of the graphs within it too. None if any could not be listed, as a conditional node's
 * cannot: one of those might be taken for a kernel with its name. */
static node_list list_kernels(uint64_t graph) {
    node_list nodes = {0};
    size_t kernel_count = 0;
    bool is_whole = append_nodes(&nodes, graph);
    for (size_t i = 0; is_whole && i < nodes.count; i++) {
        int type;
        is_whole = CUDALOG_OWN_CALL(cuGraphNodeGetType, nodes.handles[i], &type) == 0 &&
                   type != CUDALOG_CU_CONDITIONAL_NODE;
        if (is_whole && type == CUDALOG_CU_KERNEL_NODE) {
            nodes.handles[kernel_count++] = nodes.handles[i];
        } else if (is_whole && type == CUDALOG_CU_CHILD_GRAPH_NODE) {
            is_whole =
                CUDALOG_OWN_CALL(cuGraphChildGraphNodeGetGraph, nodes.handles[i], &graph) == 0 &&
                append_nodes(&nodes, graph);
        }
    }
    return (node_list){nodes.handles, is_whole ? kernel_count : 0};
}

static cudalog_operation describe_node(uint64_t node, const cudalog_kernel_call *call) {
    cudalog_operation captured = {
        .work = CUDALOG_WORK_CAPTURED, .node = node, .time_ns = cudalog_clock(CUDALOG_WALL_CLOCK)};
    cudalog_describe_kernel(call, NULL, &captured);
    captured.site = (cudalog_track_site){frame_of(&captured, false), frame_of(&captured, true)};
    return captured;
}

static cudalog_operation *captured_at(uint64_t index) {
    return &cudalog_store_history()->captured[index % CUDALOG_TRACK_CAPTURED];
}

static void read_graph(uint64_t handle, uint64_t graph) {
    const node_list nodes = list_kernels(graph);
    const cudalog_track_parts kernels = {
        atomic_fetch_add(&cudalog_store_history()->captured_count, nodes.count), nodes.count};
    for (size_t i = 0; i < nodes.count; i++) {
        cudalog_kernel_call call = {0};
        CUDALOG_OWN_CALL(cuGraphKernelNodeGetParams_v2, nodes.handles[i], &call);
        cudalog_operation captured = describe_node(nodes.handles[i], &call);
        cudalog_store_lock();
        captured.number = cudalog_store_take_number();
        *captured_at(kernels.first + i) = captured;
        cudalog_store_unlock();
    }
    free(nodes.handles);
    set_kernels(handle, kernels);
}

/* The node is one of the graph that was instantiated, so after an update of the whole graph it is
 * not found. Then we cannot tell which kernel has changed. */
static void update_node(uint64_t handle, uint64_t node, const cudalog_kernel_call *call) {
    cudalog_operation captured = describe_node(node, call);
    cudalog_store_lock();
    instance *const known = place_of_instance(handle);
    const cudalog_track_parts kernels = known->kernels;
    const bool is_kept =
        cudalog_store_history()->captured_count - kernels.first <= CUDALOG_TRACK_CAPTURED;
    cudalog_operation *found = NULL;
    for (size_t i = 0; known->handle == handle && is_kept && found == NULL && i < kernels.count;
         i++) {
        known->last_updated = (known->last_updated + 1) % kernels.count;
        found = captured_at(kernels.first + known->last_updated);
        found = found->node == node ? found : NULL;
    }
    if (found != NULL) {
        captured.number = cudalog_store_take_number();
        captured.site = found->kernel == captured.kernel ? found->site : captured.site;
        *found = captured;
    } else if (known->handle == handle) {
        known->kernels.count = 0;
    }
    cudalog_store_unlock();
}

void cudalog_graphs_note_change(const cudalog_driver_call *call) {
    const uint64_t *const given = cudalog_pointer_argument(call, 0);
    switch (call->kind->effect) {
    case CUDALOG_DOES_ADD_NODE:
        note_node(*given, cudalog_pointer_argument(call, 4), NULL);
        break;
    case CUDALOG_DOES_INSTANTIATE:
        read_graph(*given, call->words[1]);
        break;
    case CUDALOG_DOES_UPDATE_GRAPH:
        read_graph(call->words[0], call->words[1]);
        break;
    case CUDALOG_DOES_UPDATE_NODE:
        update_node(call->words[0], call->words[1], cudalog_pointer_argument(call, 2));
        break;
    default:
        set_kernels(call->words[0], (cudalog_track_parts){0});
    }
}
