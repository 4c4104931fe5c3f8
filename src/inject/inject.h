/* What `cudalog run` tells the library that it injects. */
#ifndef CUDALOG_INJECT_INJECT_H
#define CUDALOG_INJECT_INJECT_H

/* Folders, joined by ':' when runs are nested. Each watched process writes JSON Lines into each.
 * It is no descriptor, because torchrun and mpirun close those that they inherit. */
#define CUDALOG_RUN_FOLDERS "CUDALOG_RUN_DIR"

#define CUDALOG_BREAK_VARIABLE "CUDALOG_BREAK"

/* The driver calls this inside the first cuInit. Returns non-zero if the process is watched. */
int InitializeInjection(void);

#endif
