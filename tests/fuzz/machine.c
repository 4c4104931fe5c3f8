/* What is read of a machine: fatbins, a process's mappings, and a survey as doctor judges it. */
#include "fuzz.h"

#include "command/findings/machine/checkup.h"
#include "command/machine/binary.h"
#include "command/machine/history.h"
#include "command/machine/surveying.h"
#include "command/print/machine.h"

static void judge(const cudalog_survey *survey) {
    char *text = NULL;
    size_t length = 0;
    FILE *const stream = open_memstream(&text, &length);
    cudalog_print_checkup(stream, cudalog_judge_checkup(survey),
                          &(const cudalog_style){.width = 80});
    REQUIRE(fclose(stream) == 0 && length != 0);
    require_no_controls(text, length, '\n');
    free(text);
}

/* What is written is read back the same. */
static void require_round_trip(const cudalog_survey *survey) {
    const char *const spelling = cudalog_spell(CUDALOG_AS(cudalog_survey, survey));
    cudalog_survey *const again = CUDALOG_NEW(cudalog_survey);
    REQUIRE(cudalog_read_fields(spelling, strlen(spelling), CUDALOG_AS(cudalog_survey, again)));
    REQUIRE(strcmp(spelling, cudalog_spell(CUDALOG_AS(cudalog_survey, again))) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    use_fresh_pool();
    const cudalog_gpu_code *const code = cudalog_describe_fatbins(data, size);
    size_t architectures = 0;
    for (size_t i = 0; code != NULL && i < CUDALOG_KINDS_OF_CODE; i++) {
        architectures += code->of[i].count;
    }
    REQUIRE(code == NULL || architectures != 0);

    char *const text = strndup((const char *)data, size);
    cudalog_survey *const survey = CUDALOG_NEW(cudalog_survey);
    if (cudalog_read_fields(text, strlen(text), CUDALOG_AS(cudalog_survey, survey))) {
        require_round_trip(survey);
    } else {
        cudalog_list_libraries(text, &survey->libraries);
        cudalog_describe_address(0x7f0000001000, text, NULL,
                                 CUDALOG_ADD(cudalog_heard_xid, survey->xids));
    }
    judge(survey);
    free(text);
    return 0;
}
