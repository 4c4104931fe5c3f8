#include "library/record/copy.h"

#include "library/base/buffer.h"

static const void *pack_bytes(cudalog_buffer *out, const void *bytes, size_t length) {
    if (length == 0 || !cudalog_buffer_fits(out)) {
        return NULL;
    }
    const char *const copy = out->data + out->length;
    cudalog_put_bytes(out, bytes, length);
    return copy;
}

static const char *pack_string(cudalog_buffer *out, const char *text) {
    return text[0] != '\0' ? pack_bytes(out, text, strlen(text) + 1) : "";
}

/* It comes first, with its launches right behind it, as in its room: see public.c. */
static const cudalog_tracked *pack_tracked(cudalog_buffer *out, const cudalog_tracked *tracked) {
    const size_t launch_bytes = tracked->launch_count * sizeof *tracked->launches;
    if (out->size <= sizeof *tracked + launch_bytes) {
        out->length = out->size;
        return NULL;
    }
    cudalog_tracked copy = *tracked;
    copy.launches = (const void *)(out->data + sizeof copy);
    copy.holders = (const void *)(out->data + sizeof copy + launch_bytes);
    const cudalog_tracked *const packed = pack_bytes(out, &copy, sizeof copy);
    pack_bytes(out, tracked->launches, launch_bytes);
    pack_bytes(out, tracked->holders, copy.holder_count * sizeof *copy.holders);
    return packed;
}

bool cudalog_record_pack(cudalog_record *copy, char *data, size_t size,
                         const cudalog_record *record) {
    cudalog_buffer out = cudalog_buffer_over(data, size);
    *copy = *record;
    if (record->tracked != NULL) {
        copy->tracked = pack_tracked(&out, record->tracked);
    }
    copy->call_site =
        pack_bytes(&out, record->call_site, record->call_site_depth * sizeof(cudalog_frame));
    copy->python_frames = pack_bytes(&out, record->python_frames,
                                     record->python_depth * sizeof(cudalog_python_frame));
    copy->text = pack_bytes(&out, record->text, record->length + 1);
    copy->scope = pack_string(&out, record->scope);
    copy->code_name = pack_string(&out, record->code_name);
    copy->api = pack_string(&out, record->api);
    copy->cause = pack_string(&out, record->cause);
    if (record->line != 0) {
        copy->file = pack_string(&out, record->file);
        copy->expression = pack_string(&out, record->expression);
    }
    return cudalog_buffer_fits(&out);
}
