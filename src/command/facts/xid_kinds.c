/* The remedies are those of NVIDIA's Xid catalogue, and for switches, of its Fabric Manager guide.
 * The blame is unknown where a program, the driver and the hardware can each be the cause. */
#include "command/facts/xid_kinds.h"

#include "library/base/buffer.h"

#define KIND(blame, remedy, meaning, advice) \
    { CUDALOG_BLAME_##blame, CUDALOG_REMEDY_##remedy, meaning, advice }
#define XIDS(first, last, blame, remedy, meaning) \
    { first, last, KIND(blame, remedy, meaning, NULL) }
#define XID(number, ...) XIDS(number, number, __VA_ARGS__)

#define BAD_COMMANDS "the commands that reached the GPU were corrupt"
#define COPY_ENGINE "a copy engine of the GPU had an error"
#define MEDIA_ENGINE "a video or image engine of the GPU had an error"
#define UNCORRECTED "had an error that ECC could not correct"

enum {
    FIRST_OF_LINKS = 144,
    LAST_OF_LINKS = 150
};

static const struct {
    int32_t first;
    int32_t last;
    cudalog_xid_kind kind;
} KINDS[] = {
    XID(8, UNKNOWN, RESTART, "the GPU stopped answering a process, or a watchdog ended its kernel"),
    XID(11, UNKNOWN, RESTART, BAD_COMMANDS),
    XID(13, PROGRAM, RESTART, "a kernel raised an exception"),
    XID(25, UNKNOWN, RESTART, BAD_COMMANDS),
    XID(31, PROGRAM, RESTART, "the GPU was given an address that it could not reach"),
    XID(32, UNKNOWN, RESTART, BAD_COMMANDS),
    XIDS(37, 38, UNKNOWN, NONE, "the driver's firmware gave a notice"),
    XIDS(39, 41, UNKNOWN, RESTART, COPY_ENGINE),
    XID(43, PROGRAM, RESTART, "the GPU stopped a process's work after a fault in it"),
    XID(44, UNKNOWN, NONE, "the GPU had a fault while it switched between processes"),
    XID(45, UNKNOWN, NONE, "work was cleared away, after another error or when its process ended"),
    XID(46, UNKNOWN, RESET, "the GPU stopped working"),
    XID(48, HARDWARE, RESET, "the GPU's memory " UNCORRECTED),
    XID(54, HARDWARE, REBOOT, "the GPU's power cable is not connected"),
    XID(60, UNKNOWN, RESTART, MEDIA_ENGINE),
    XID(62, HARDWARE, RESET, "a controller inside the GPU halted"),
    XID(63, HARDWARE, NONE, "a bad row of the GPU's memory will be replaced at its next reset"),
    XID(64, HARDWARE, RESET, "a bad row of the GPU's memory could not be replaced"),
    XIDS(66, 67, UNKNOWN, NONE, "the GPU refused an access of the driver's"),
    XID(68, UNKNOWN, RESTART, MEDIA_ENGINE),
    XID(69, UNKNOWN, RESTART, "the GPU refused a command"),
    XIDS(70, 72, UNKNOWN, RESTART, COPY_ENGINE),
    XID(74, HARDWARE, RESET, "an NVLink had an error"),
    XIDS(75, 77, UNKNOWN, RESTART, COPY_ENGINE),
    {78, 78,
     KIND(SETUP, RESTART, "a virtual GPU could not start",
          "Update the vGPU software, so that the host's and the guest's belong together.")},
    XID(79, HARDWARE, REBOOT, "the GPU has fallen off the bus"),
    XID(80, UNKNOWN, RESTART, BAD_COMMANDS),
    XIDS(82, 84, UNKNOWN, RESTART, MEDIA_ENGINE),
    XID(85, UNKNOWN, RESTART, COPY_ENGINE),
    XID(86, UNKNOWN, RESTART, MEDIA_ENGINE),
    XIDS(88, 89, UNKNOWN, RESTART, MEDIA_ENGINE),
    XID(92, HARDWARE, NONE, "ECC is correcting many errors in the GPU's memory"),
    XID(93, UNKNOWN, NONE, "the GPU's InfoROM has been written more often than it should be"),
    XID(94, HARDWARE, RESTART, "the GPU's memory had an error, which harmed one process only"),
    XID(95, HARDWARE, RESET, "the GPU's memory had an error, which could not be contained"),
    XIDS(96, 105, UNKNOWN, RESTART, MEDIA_ENGINE),
    XIDS(106, 108, UNKNOWN, NONE, "the driver sent a test message"),
    XID(109, UNKNOWN, RESET, "the GPU took too long to switch between processes"),
    XID(110, UNKNOWN, RESET, "the GPU had a security fault"),
    XID(119, UNKNOWN, RESET, "the GPU's firmware stopped answering"),
    XID(120, UNKNOWN, RESET, "the GPU's firmware had an error"),
    XID(121, HARDWARE, NONE, "the link between the CPU and the GPU corrected an error"),
    XIDS(126, 135, UNKNOWN, RESTART, COPY_ENGINE),
    XID(136, HARDWARE, RESET, "an NVLink could not be brought up"),
    XID(137, PROGRAM, RESTART, "another GPU refused an access over NVLink"),
    XID(139, UNKNOWN, RESTART, MEDIA_ENGINE),
    XID(140, HARDWARE, RESET, "the GPU did not recover from an error in its memory"),
    XID(141, UNKNOWN, NONE, COPY_ENGINE),
    XID(142, UNKNOWN, RESTART, MEDIA_ENGINE),
    XID(143, HARDWARE, RESET, "the GPU failed to start"),
    XIDS(FIRST_OF_LINKS, LAST_OF_LINKS, UNKNOWN, NONE,
         "an NVLink had an error that was not called fatal"),
    {151, 151,
     KIND(UNKNOWN, REBOOT, "the keys of confidential computing could not be renewed",
          "Restart the virtual machine.")},
    XIDS(152, 153, UNKNOWN, NONE, "the deep-learning accelerator gave a notice"),
    XID(154, UNKNOWN, NONE, "the driver changed what it asks for to recover the GPU"),
    XID(155, UNKNOWN, RESET, "an NVLink was taken down"),
    XID(156, HARDWARE, RESET, "a faulty part of the GPU was taken out of use"),
    XID(157, HARDWARE, NONE, "a faulty part of the GPU could not be taken out of use"),
    XID(158, HARDWARE, RESET, "the GPU timed out, and cannot go on"),
    XID(159, UNKNOWN, RESTART, "the link between the CPU and the GPU had an error"),
    XID(160, HARDWARE, NONE, "a channel of the GPU's memory will be taken out of use"),
    XID(161, HARDWARE, NONE, "a channel of the GPU's memory could not be taken out of use"),
    XIDS(162, 165, UNKNOWN, NONE, "the GPU's power smoothing gave a notice"),
    XID(171, HARDWARE, RESET, "the GPU's main memory " UNCORRECTED),
    XID(172, HARDWARE, RESET, "a memory on the GPU's chip " UNCORRECTED),
};

/* An action says what to do, and seldom whose fault it is. 3 and 4 are steps towards a reset. */
cudalog_xid_kind cudalog_kind_of_recovery(int32_t action) {
#define ASKS "the driver says that the GPU cannot go on as it is"
    static const cudalog_xid_kind ACTIONS[] = {
        KIND(UNKNOWN, NONE, "", NULL),
        KIND(UNKNOWN, RESET, ASKS, NULL),
        KIND(UNKNOWN, REBOOT, ASKS, NULL),
        KIND(UNKNOWN, RESET, ASKS, NULL),
        KIND(UNKNOWN, RESET, ASKS, NULL),
        KIND(SETUP, RESTART, "the IMEX daemon, through which nodes share GPU memory, has failed",
             "Restart nvidia-imex on the nodes of its domain, and then the program."),
        KIND(UNKNOWN, RESET, ASKS,
             "Stop all work on the GPU, and reset its bus, or reboot the node."),
        KIND(UNKNOWN, REBOOT, ASKS, NULL),
        KIND(UNKNOWN, RESTART, "the driver asks for a recovery that this cudalog does not know",
             "nvidia-smi -q names it, under GPU Recovery Action.")};
    const size_t last = CUDALOG_COUNT_OF(ACTIONS) - 1;
    return ACTIONS[(size_t)action < last ? (size_t)action : last];
}

static cudalog_xid_kind kind_of_switch_error(const cudalog_xid *xid) {
    const int32_t number = xid->number;
    const bool is_of_whole_switch = number == 12020 || number == 22003 || number == 22011 ||
                                    (number >= 23001 && number <= 23017);
    static const cudalog_xid_kind HARMLESS =
        KIND(UNKNOWN, NONE, "an NVSwitch had an error that was not fatal", NULL);
    static const cudalog_xid_kind OF_LINK =
        KIND(HARDWARE, RESET, "a link of an NVSwitch had a fatal error",
             "Stop all work on the node, and reset all its GPUs and switches, or reboot it.");
    static const cudalog_xid_kind OF_WHOLE =
        KIND(HARDWARE, REBOOT, "an NVSwitch had a fatal error", NULL);
    return is_of_whole_switch ? OF_WHOLE : xid->is_fatal ? OF_LINK : HARMLESS;
}

cudalog_xid_kind cudalog_kind_of_xid(const cudalog_xid *xid) {
    if (xid->of_switch) {
        return kind_of_switch_error(xid);
    }
    if (xid->recovery != 0) {
        return cudalog_kind_of_recovery(xid->recovery);
    }
    if (xid->is_fatal && xid->number >= FIRST_OF_LINKS && xid->number <= LAST_OF_LINKS) {
        return (cudalog_xid_kind)KIND(HARDWARE, RESET, "an NVLink had a fatal error", NULL);
    }
    for (size_t i = 0; i < CUDALOG_COUNT_OF(KINDS); i++) {
        if (xid->number >= KINDS[i].first && xid->number <= KINDS[i].last) {
            return KINDS[i].kind;
        }
    }
    return (cudalog_xid_kind)KIND(UNKNOWN, NONE, "", NULL);
}

const char *cudalog_advise_on(cudalog_xid_kind kind) {
    static const char *const ADVICE[] = {
        [CUDALOG_REMEDY_NONE] = "",
        [CUDALOG_REMEDY_RESTART] = "Restart the program; the GPU needs no reset.",
        [CUDALOG_REMEDY_RESET] = "Stop all work on the GPU, and reset it (nvidia-smi --gpu-reset).",
        [CUDALOG_REMEDY_REBOOT] = "Reboot the node, and have it checked if this happens again.",
    };
    return kind.advice != NULL                   ? kind.advice
           : kind.blame == CUDALOG_BLAME_PROGRAM ? ""
                                                 : ADVICE[kind.remedy];
}
