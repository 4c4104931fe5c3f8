/* A custom sink that keeps what it is given, and can be made to block. */
#ifndef TESTS_COLLECTOR_H
#define TESTS_COLLECTOR_H

#include "harness.h"

enum {
    MOST_COLLECTED = 4096
};

typedef struct collector {
    cudalog_sink *sink;
    atomic_bool blocked; /* `write` waits while this is set */
    atomic_size_t entered;
    atomic_size_t flushes;
    atomic_size_t count;
    cudalog_record records[MOST_COLLECTED]; /* deep copies; later records are only counted */
} collector;

/* Adds a new collector, which lives as long as the process. */
collector *collect(const cudalog_route *route);

/* The same, and registers. */
collector *listen_with(const cudalog_route *route);

size_t count_role(const collector *heard, cudalog_role role);

/* The nth record with this code, from 0. */
const cudalog_record *with_code(const collector *heard, int32_t code, size_t nth);

/* The sum of `count` over the notices. */
uint64_t noticed(const collector *heard);

/* A thread that fails calls until it is stopped. A process has one. */
pthread_t start_failing(void);
void stop_failing(pthread_t thread);

/* A sink's function, which counts the records with a call site in an atomic_size_t. */
int count_sites(void *count, const cudalog_record *record);

#endif
