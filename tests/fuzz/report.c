/* The readers of logs and of jobs' output, from a file's bytes to the printed summary. */
#include "fuzz.h"

#include "command/findings/judge.h"
#include "command/input/reader.h"
#include "command/job/settle.h"
#include "command/print/print.h"

#include <sys/mman.h>
#include <unistd.h>

static void read_bytes(cudalog_facts *facts, const uint8_t *data, size_t size) {
    const int fd = memfd_create("log", 0);
    REQUIRE(pwrite(fd, data, size, 0) == (ssize_t)size);
    gzFile input = gzdopen(fd, "r");
    cudalog_read_log(facts, input, "log");
    gzclose(input);
}

/* Some inputs are read again in part, as a copy, and some of those as if memory had run short. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const cudalog_rules RULES;
    use_fresh_pool();
    cudalog_facts facts = {.rules = &RULES};
    read_bytes(&facts, data, size);
    if (size % 4 == 3) {
        cudalog_merge_alike(&facts, (cudalog_likeness)(size / 4 % 4));
    }
    if (size % 2 == 1) {
        read_bytes(&facts, data + size / 2, size - size / 2);
    }
    cudalog_job job;
    cudalog_make_job(&facts, &job);
    const cudalog_report_options options = {
        .most_causes = SIZE_MAX, .whole_job = true, .style = {.width = 80}};
    const cudalog_result *const result = cudalog_judge(&job, &options);

    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);
    cudalog_print_result(stream, result, "", &options);
    cudalog_print_notes(stream, result, "", &options.style);
    REQUIRE(fclose(stream) == 0 && length != 0);
    require_no_controls(text, length, '\n');
    free(text);

    cudalog_job_free(&job);
    cudalog_facts_free(&facts);
    return 0;
}
