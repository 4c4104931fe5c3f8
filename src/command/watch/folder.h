/* The private folder in which watched processes leave their logs and notes (inject/protocol.h).
 * What these functions return is in the pool. */
#ifndef CUDALOG_WATCH_FOLDER_H
#define CUDALOG_WATCH_FOLDER_H

#include "command/common/pool.h"

/* Makes one, and names it in the environment. Returns its path, or NULL, having said why. */
const char *cudalog_folder_create(void);

/* Renames it, so that an orphan that is still running cannot add to it. Returns the new path. */
const char *cudalog_folder_close(const char *folder);

/* With all that it holds. */
void cudalog_folder_remove(const char *folder);

/* The path of each file whose name ends so, or the text of each such note, in order of name. */
cudalog_texts cudalog_folder_files(const char *folder, const char *ending);
cudalog_texts cudalog_folder_notes(const char *folder, const char *ending);

/* A sentence, if a process could not write its log; else "". */
const char *cudalog_folder_loss(const char *folder);

#endif
