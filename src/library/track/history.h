/* The history of one process's launches and allocations: its layout in memory.
 *
 * It lies in a memfd named CUDALOG_TRACK_FILE_NAME and holds no pointers, so another process can
 * read it, also after this one was killed. reader.h answers questions about it. Any change here
 * needs a new CUDALOG_TRACK_VERSION.
 *
 * An *operation* is work on a stream that can fault. Before and after each, we record an untimed
 * event on the same stream. These are its *marks*, and they put nothing on the GPU. Once the stream
 * has passed the first, it is the operation's turn, and once it has passed the second, the
 * operation has finished. Work that we do not follow lies between one operation and the next.
 *
 * A *lane* is what one thread gives to one stream. Its marks are passed in their order, so one
 * number tells how far it has got. A *poll* asks the driver for that number of each lane. */
#ifndef CUDALOG_TRACK_HISTORY_H
#define CUDALOG_TRACK_HISTORY_H

#include <stdint.h>

#define CUDALOG_TRACK_FILE_NAME "cudalog-history"

enum {
    CUDALOG_TRACK_VERSION = 5,
    CUDALOG_TRACK_LANES = 1 << 10,
    CUDALOG_TRACK_OPERATIONS = 1 << 14,
    CUDALOG_TRACK_ALLOCATIONS = 1 << 16,
    CUDALOG_TRACK_KERNELS = 1 << 15,
    CUDALOG_TRACK_PARAMETERS = 32,
    CUDALOG_TRACK_CAPTURED = 1 << 17,
    CUDALOG_TRACK_LAUNCH_WORDS = 1 << 17,
    CUDALOG_TRACK_CAPTURED_WORDS = 1 << 20,
    CUDALOG_TRACK_DEVICES = 64,
    CUDALOG_TRACK_FRAMES = 1 << 18,
    CUDALOG_TRACK_NAME_BYTES = 1 << 22
};

/* The driver learns of a fault late, and until then the marks show where the GPU stopped. NVIDIA
 * does not promise that. On an H100 and an H200 it took 2 ms or more. */
enum {
    CUDALOG_TRACK_POLL_NS = 500000,   /* the poller's nap */
    CUDALOG_TRACK_TIMELY_NS = 1750000 /* a poll this close before the news came after the fault */
};

/* Stacks share their outer frames. Frame 0 is none, and the name at 0 is "". */
typedef struct cudalog_track_frame {
    uint32_t caller;   /* in `frames` */
    uint32_t own;      /* the innermost frame of the user's own Python, from this one outwards */
    uint32_t file;     /* in `names`: a module, or a Python file */
    uint32_t function; /* in `names`; Python only */
    uint64_t number;   /* an offset in the module, or a line */
} cudalog_track_frame;

/* The innermost frame of each stack. */
typedef struct cudalog_track_site {
    uint32_t native;
    uint32_t python;
} cudalog_track_site;

/* Within a context, the legacy default stream and the blocking streams wait for each other. */
enum {
    CUDALOG_STREAM_NON_BLOCKING = 0,
    CUDALOG_STREAM_BLOCKING = 1,
    CUDALOG_STREAM_LEGACY = 2
};

typedef struct cudalog_track_stream {
    uint64_t context;
    uint64_t id;   /* the driver's, which it never uses again */
    uint32_t kind; /* CUDALOG_STREAM_... */
} cudalog_track_stream;

/* One that has no mark ahead of it may go to another stream. Its numbers then go on rising. */
typedef struct cudalog_lane {
    cudalog_track_stream stream;
    uint64_t latest_operation; /* on this stream, or 0 */
    _Atomic uint64_t queued;   /* these three are numbers of marks: the latest of each */
    _Atomic uint64_t polled;
    _Atomic uint64_t passed;
    _Atomic uint64_t moved_ns; /* when the poll began that saw it pass that one */
} cudalog_lane;

/* Kernel 0 is none. */
typedef struct cudalog_track_kernel {
    uint32_t name; /* in `names` */
    uint32_t parameter_count;
    uint8_t sizes[CUDALOG_TRACK_PARAMETERS]; /* 0 for one of over 8 bytes, which is not kept */
    uint16_t offsets[CUDALOG_TRACK_PARAMETERS];
} cudalog_track_kernel;

/* A stretch of a ring. `first` counts all that the ring was ever given, so that a reader can tell
 * when it has been written over. */
typedef struct cudalog_track_parts {
    uint64_t first;
    uint64_t count;
} cudalog_track_parts;

/* A kernel of a graph is kept in this form too, though it has no lane or marks. */
typedef struct cudalog_operation {
    uint64_t number;  /* in the order in which calls began; 0: this place is free */
    uint64_t time_ns; /* of its call. All times here are since the Unix epoch */
    union {
        uint64_t launches; /* the history's count, with this one */
        uint64_t node;     /* its handle in the graph */
    };
    cudalog_track_parts parts; /* a kernel's arguments, a word each; or a graph's kernels */
    cudalog_track_site site;
    uint16_t lane;
    uint8_t work;         /* a cudalog_work_kind */
    uint8_t follows_wait; /* 1 if its stream was told to wait since the lane's last operation */
    uint32_t kernel;      /* in `kernels` */
    uint32_t grid_dim[3];
    uint32_t block_dim[3];
} cudalog_operation;

static inline uint64_t cudalog_start_mark(uint64_t operation) {
    return 2 * operation;
}

static inline uint64_t cudalog_end_mark(uint64_t operation) {
    return 2 * operation + 1;
}

enum {
    CUDALOG_MEMORY_PLAIN = 1, /* also pitched and managed: it ends with its context */
    CUDALOG_MEMORY_POOLED = 2,
    CUDALOG_MEMORY_OF_GRAPH = 3, /* pooled during a capture: each replay makes it anew */
    CUDALOG_MEMORY_PHYSICAL = 4, /* from cuMemCreate: `address` is its handle */
    CUDALOG_MEMORY_MAPPING = 5,  /* a view of physical memory, which holds no bytes of its own */
    CUDALOG_MEMORY_FOREIGN = 6,  /* the host's or imported, and so not counted as held */
    CUDALOG_MEMORY_TENSOR = 7    /* a part of another, which PyTorch has shared out */
};

/* One that was released stays until its place is needed. */
typedef struct cudalog_allocation {
    uint64_t address;
    uint64_t bytes;
    uint64_t made;   /* the number of that call; counted with operations */
    uint64_t number; /* the same, or that of the call that released it */
    uint64_t owner;  /* a context; a mapping's handle; or for a tensor, `backward_passes` by then */
    cudalog_track_site made_at;
    cudalog_track_site released_at;
    int32_t device;   /* or -1 */
    uint16_t holds;   /* physical memory lives while it has a handle or a mapping */
    uint8_t kind;     /* CUDALOG_MEMORY_...; 0: this place is free */
    uint8_t released; /* a cudalog_release_kind */
} cudalog_allocation;

/* Why the history cannot tell what is running, for good. */
typedef enum cudalog_blindness {
    CUDALOG_NOT_BLIND = 0,
    CUDALOG_BLIND_MARK_FAILED = 1,
    CUDALOG_BLIND_RAN_OVER = 2,
    CUDALOG_BLIND_OLD_CALL = 3
} cudalog_blindness;

/* Where host code crashed. Only the copy that `cudalog run` injects notes it. */
typedef struct cudalog_track_crash {
    uint64_t address;
    cudalog_track_site site;
    uint16_t has_address;
    uint16_t dumps_on; /* the GPU's */
    uint32_t signal;   /* 0: it has not */
} cudalog_track_crash;

typedef struct cudalog_track_head {
    uint32_t version;
    int32_t pid;
    uint64_t launches;          /* kernels and graphs so far */
    _Atomic uint64_t progress;  /* rises whenever work finishes, or is given that has no marks */
    _Atomic uint64_t polled_ns; /* when the last poll began that ended well */
    _Atomic uint64_t asked_ns;  /* when the query began that is under way or has failed, or 0 */
    _Atomic uint64_t looked_ns; /* by when that query had looked; unknown if it is earlier */
    _Atomic uint32_t is_frozen; /* 1 once a poll has failed, as at a fault */
    _Atomic uint32_t lane_count;
    _Atomic uint32_t blindness; /* a cudalog_blindness */
    uint32_t exited;            /* 1 once the process has called exit */
    cudalog_track_crash crash;
} cudalog_track_head;

typedef struct cudalog_track_history {
    cudalog_track_head head;
    cudalog_lane lanes[CUDALOG_TRACK_LANES];
    cudalog_operation operations[CUDALOG_TRACK_OPERATIONS]; /* each at its number, modulo these */
    cudalog_track_kernel kernels[CUDALOG_TRACK_KERNELS];

    /* Three rings, after how much each was ever given. */
    _Atomic uint64_t captured_count;
    _Atomic uint64_t launch_word_count;
    _Atomic uint64_t captured_word_count;
    cudalog_operation captured[CUDALOG_TRACK_CAPTURED];
    uint64_t launch_words[CUDALOG_TRACK_LAUNCH_WORDS];
    uint64_t captured_words[CUDALOG_TRACK_CAPTURED_WORDS];

    cudalog_allocation allocations[CUDALOG_TRACK_ALLOCATIONS];

    /* Only the copy that `cudalog run` injects writes these four: see inject/patch/torch.c. */
    _Atomic uint64_t backward_passes;
    _Atomic uint64_t tensor_bytes[CUDALOG_TRACK_DEVICES]; /* also of those that are not listed */
    _Atomic uint64_t reserved_bytes[CUDALOG_TRACK_DEVICES];
    cudalog_allocation tensors[CUDALOG_TRACK_ALLOCATIONS];

    cudalog_track_frame frames[CUDALOG_TRACK_FRAMES];
    char names[CUDALOG_TRACK_NAME_BYTES]; /* terminated strings; the last byte stays 0 */
} cudalog_track_history;

#endif
