#include "command/dump/dump.h"

#include "command/common/guard.h"
#include "command/dump/parts.h"

#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void describe_time(cudalog_dump *dump, cudalog_dump_file *file) {
    const cudalog_dump_table table =
        cudalog_read_table(file, CUDALOG_DUMP_ABOUT, NULL, 0, sizeof(cudalog_about_row));
    const cudalog_about_row *const about = table.rows;
    dump->time = table.count != 0 ? (uint32_t)about->time : 0;
    free(table.rows);
}

/* Of two faults with one key, one that knows its block stands for both. */
static void add_fault(cudalog_dump *dump, cudalog_dumped_fault *fault) {
    CUDALOG_EACH(known, dump->faults) {
        if (known->key == fault->key) {
            *at_known = !known->kernel.has_block && fault->kernel.has_block ? fault : known;
            (*at_known)->kernel.warps = known->kernel.warps + fault->kernel.warps;
            (*at_known)->kernel.sms = known->kernel.sms + fault->kernel.sms;
            return;
        }
    }
    *CUDALOG_PUSH(dump->faults) = fault;
}

static void describe_faults(cudalog_dump *dump, cudalog_dump_file *file, cudalog_dump_table devices,
                            size_t index, const cudalog_faults *found) {
    cudalog_images images = cudalog_list_images(file, devices.section, index);
    const cudalog_dump_device device = {(const cudalog_device_row *)devices.rows + index,
                                        cudalog_read_table(file, CUDALOG_DUMP_GRIDS,
                                                           devices.section, index,
                                                           sizeof(cudalog_grid_row)),
                                        &images};
    for (size_t i = 0; i < found->count; i++) {
        add_fault(dump, cudalog_describe_fault(&device, &found->faults[i]));
    }
    cudalog_images_free(&images);
    free(device.grids.rows);
}

cudalog_dump *cudalog_describe_dump(int fd, const char *path) {
    cudalog_dump *const dump = CUDALOG_NEW(cudalog_dump);
    cudalog_dump_file file;
    cudalog_open_dump(fd, path, &file);
    const cudalog_dump_table devices =
        cudalog_read_table(&file, CUDALOG_DUMP_DEVICES, NULL, 0, sizeof(cudalog_device_row));
    if (devices.count == 0) {
        cudalog_note_damage(&file);
    }
    const char *remark = "";
    cudalog_faults found;
    for (size_t i = 0; i < devices.count; i++) {
        cudalog_find_faults(&file, devices.section, i, &found);
        if (found.count != 0) {
            describe_faults(dump, &file, devices, i, &found);
        }
        remark = found.too_many ? "this GPU core dump has more faults than are listed" : remark;
    }
    if (dump->faults.count == 0) {
        remark = "this GPU core dump shows no fault; it may have been taken on request, or by a "
                 "driver before 555 once the kernel had exited";
    }
    describe_time(dump, &file);
    dump->problem = cudalog_keep(file.problem != NULL ? file.problem : remark);
    free(devices.rows);
    cudalog_close_dump(&file);
    return dump;
}

bool cudalog_looks_like_dump(gzFile input) {
    return gzungetc(gzgetc(input), input) == ELFMAG0;
}

/* A dump is read in no order, so one that is packed or piped goes into a file first. */
static FILE *unpack(gzFile input) {
    FILE *const file = tmpfile();
    char chunk[1 << 16];
    for (int got; file != NULL && (got = gzread(input, chunk, sizeof chunk)) > 0;) {
        if (fwrite(chunk, (size_t)got, 1, file) != 1 || fflush(file) != 0) {
            (void)fclose(file);
            return NULL;
        }
    }
    return file;
}

typedef struct {
    int fd;
    const char *path;
    int answer; /* a file in memory, for the description */
} task;

static int describe(const void *context) {
    const task *const given = context;
    const char *const text =
        cudalog_spell(CUDALOG_AS(cudalog_dump, cudalog_describe_dump(given->fd, given->path)));
    cudalog_end_retries();
    return pwrite(given->answer, text, strlen(text), 0) == (ssize_t)strlen(text) ? EXIT_SUCCESS
                                                                                 : EXIT_FAILURE;
}

cudalog_dump *cudalog_describe_dump_safely(int fd, const char *path) {
    cudalog_dump *const dump = CUDALOG_NEW(cudalog_dump);
    const task order = {fd, path, memfd_create("dump", MFD_CLOEXEC)};
    const size_t size =
        cudalog_run_guarded(describe, &order) == 0 ? (size_t)lseek(order.answer, 0, SEEK_END) : 0;
    char *const text = cudalog_allocate(size);
    if (pread(order.answer, text, size, 0) != (ssize_t)size ||
        !cudalog_read_fields(text, size, CUDALOG_AS(cudalog_dump, dump))) {
        dump->problem = "this GPU core dump is damaged";
    }
    close(order.answer);
    dump->path = cudalog_keep(path);
    return dump;
}

cudalog_dump *cudalog_read_dump(gzFile input, int fd, const char *path) {
    if (gzdirect(input) && lseek(fd, 0, SEEK_CUR) >= 0) {
        return cudalog_describe_dump_safely(fd, path);
    }
    FILE *const unpacked = unpack(input);
    if (unpacked == NULL) {
        const char *const why = strerror(errno);
        cudalog_dump *const none = CUDALOG_NEW(cudalog_dump);
        none->problem = cudalog_sprint("it could not be unpacked in " P_tmpdir ": %s", why);
        return none;
    }
    cudalog_dump *const dump = cudalog_describe_dump_safely(fileno(unpacked), path);
    (void)fclose(unpacked);
    return dump;
}
