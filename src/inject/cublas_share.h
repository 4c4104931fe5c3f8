/* Hears cuBLASLt's errors without taking its one logger from a program that wants it too. */
#ifndef CUDALOG_INJECT_CUBLAS_SHARE_H
#define CUDALOG_INJECT_CUBLAS_SHARE_H

void cudalog_cublas_share(void *library);

/* For a linked copy of cudalog that has taken the logger: see lifecycle/injection.h. */
void cudalog_injected_hear_cublas(int level, const char *function, const char *message,
                                  const void *address);

#endif
