/* The reader of GPU core dumps, from a file's bytes to the printed faults. */
#include "fuzz.h"

#include "command/dump/dump.h"
#include "command/print/parts.h"
#include <sys/mman.h>
#include <unistd.h>

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

/* libFuzzer's own changes mostly insert or remove bytes, which breaks every offset in the file at
 * once. These leave the rest in place, and favour bytes that are in use. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed) {
    (void)most;
    for (int changes = 1 << rand_r(&seed) % 7; size != 0 && changes != 0; changes--) {
        size_t at = (size_t)rand_r(&seed) % size;
        while (changes % 2 != 0 && data[at] == 0 && at + 1 < size) {
            at++;
        }
        const int choice = rand_r(&seed);
        data[at] = (uint8_t)(choice % 2 != 0 ? choice >> 8 : data[at] + (choice >> 8) % 5 - 2);
    }
    return rand_r(&seed) % 64 != 0 ? size : size - size / 8;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const int fd = memfd_create("dump", 0);
    REQUIRE(pwrite(fd, data, size, 0) == (ssize_t)size);
    use_fresh_pool();
    const cudalog_dump *const dump = cudalog_describe_dump(fd, "dump");
    close(fd);
    REQUIRE(dump->faults.count != 0 || dump->problem[0] != '\0');
    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);
    CUDALOG_EACH(fault, dump->faults) {
        REQUIRE(fault->text[0] != '\0' && fault->hint[0] != '\0');
        cudalog_print_kernel(stream, &fault->kernel, &(cudalog_style){.all_frames = false});
        cudalog_print_kernel(stream, &fault->kernel, &(cudalog_style){.all_frames = true});
    }
    REQUIRE(fclose(stream) == 0);
    require_no_controls(text, length, '\n');
    free(text);

    return 0;
}
