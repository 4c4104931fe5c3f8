/* What call sites mean: whether two are the same place, and their functions, files and lines. */
#ifndef CUDALOG_FRAMES_SITES_H
#define CUDALOG_FRAMES_SITES_H

#include "command/frames/place.h"
#include "command/frames/raw_site.h"

/* Remembers what has been looked up. */
typedef struct cudalog_sites cudalog_sites;

/* Without `every_symbol`, frames that the short form will not print may be left as a module and an
 * offset. */
cudalog_sites *cudalog_sites_create(bool every_symbol);
void cudalog_sites_free(cudalog_sites *sites);

/* For the sites that are described from now on. A file of Python's is quoted if it has not changed
 * since `began_ns`, which is 0 if the job did not run on this host. */
void cudalog_sites_quote(cudalog_sites *sites, const cudalog_map *quoted, uint64_t began_ns);

/* For sites that are made while judging. They must last as long as what is remembered of them. */
cudalog_map *cudalog_sites_store(cudalog_sites *sites);

/* Equal for two sites whose innermost frames of the user's own agree. NULL for NULL. */
const void *cudalog_site_identity(cudalog_sites *sites, const cudalog_site *site);

/* The framework whose own code made the call, as it does to fill its cache of memory; else "". */
const char *cudalog_framework_of(const cudalog_site *site);

/* In the pool, which must last as long as `sites`. It is blank if `sites` or `site` is NULL. */
cudalog_where cudalog_describe_site(cudalog_sites *sites, const cudalog_site *site);

/* The same for stacks that are not kept yet. */
cudalog_where cudalog_describe_stacks(cudalog_sites *sites, cudalog_caller stacks);

#endif
