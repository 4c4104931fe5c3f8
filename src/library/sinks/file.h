#ifndef CUDALOG_SINKS_FILE_H
#define CUDALOG_SINKS_FILE_H

#include <cudalog/sinks.h>

/* Told, with the system's error code, that a file could not be opened or a line not written. It may
 * be called inside the sink, and may change the last error. */
typedef struct cudalog_loss_listener {
    void (*tell)(void *context, int error); /* NULL: nobody listens */
    void *context;
} cudalog_loss_listener;

/* As cudalog_file_sink_create. */
cudalog_status cudalog_file_sink_create_with_listener(const char *path,
                                                      const cudalog_file_options *options,
                                                      cudalog_loss_listener listener,
                                                      cudalog_sink **out);

#endif
