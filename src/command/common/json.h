/* For the readers of logs, which have Jansson's values in hand. */
#ifndef CUDALOG_COMMON_JSON_H
#define CUDALOG_COMMON_JSON_H

#include "command/common/fields.h"

#include <jansson.h>

/* As cudalog_read_fields. With `borrows`, the struct points to the object's own texts. Returns
 * whether the object has any of the fields. */
bool cudalog_take_fields(const json_t *object, bool borrows, cudalog_shape_of *shape, void *value);

/* `otherwise` unless it is a number from 0 to `most`. Tools that rewrite JSON may turn 3 into 3.0
 * or "3". */
int64_t cudalog_number_from(const json_t *value, int64_t most, int64_t otherwise);

/* "" if it has no such text. */
const char *cudalog_string_of(const json_t *object, const char *key);

#endif
