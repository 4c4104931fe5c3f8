#include "command/common/pattern.h"
#include "command/common/terminal.h"
#include "command/input/parts.h"

#include <stdlib.h>
#include <string.h>

/* Only a line that could be JSON continues an object, so a stray brace holds back little. */
#define CONTINUES_OBJECT "^(?:[]\"}]|(?:\\[|(?:\\[\\]|true|false|null),?|[{}\\d+.e,-]*)$)"

static void pass_on_singly(cudalog_joiner *joiner) {
    size_t number = joiner->first_number;
    for (size_t start = 0, end; start < joiner->length; start = end + 1) {
        end = start + strcspn(joiner->text + start, "\n");
        joiner->text[end] = '\0';
        joiner->handle(joiner->context, (cudalog_text_line){joiner->text + start, number++, true});
    }
    joiner->length = joiner->depth = 0;
}

void cudalog_join_line(cudalog_joiner *joiner, cudalog_text_line line) {
    const char *const text = line.text + strspn(line.text, " \t");
    const size_t length = strlen(text);
    if (joiner->length != 0 &&
        (!cudalog_has(CONTINUES_OBJECT, text) || joiner->length + length >= CUDALOG_LONGEST_LINE)) {
        pass_on_singly(joiner);
    }
    if (joiner->length == 0 && strcmp(text, "{") != 0) {
        joiner->handle(joiner->context, line);
        return;
    }
    if (joiner->text == NULL) {
        joiner->text = cudalog_must(malloc(CUDALOG_LONGEST_LINE + 1));
    }
    joiner->first_number = joiner->length == 0 ? line.number : joiner->first_number;
    memcpy(joiner->text + joiner->length, text, length);
    joiner->length += length;
    joiner->text[joiner->length++] = '\n';
    joiner->text[joiner->length] = '\0';
    joiner->depth += text[length - 1] == '{' || text[length - 1] == '[';
    joiner->depth -= text[0] == '}' || text[0] == ']';
    if (joiner->depth == 0) {
        joiner->text[joiner->length - 1] = '\0';
        joiner->length = 0;
        joiner->handle(joiner->context,
                       (cudalog_text_line){joiner->text, joiner->first_number, true});
    }
}

void cudalog_joiner_finish(cudalog_joiner *joiner) {
    pass_on_singly(joiner);
    free(joiner->text);
    joiner->text = NULL;
}
