#include "library/os/pages.h"

#include "library/os/host.h"
#include "library/os/system.h"

static struct {
    cudalog_pages *pages;
    size_t size;
} tables[16];
static atomic_size_t table_count;

void *cudalog_map_pages(cudalog_pages *pages, size_t size) {
    const cudalog_errors_before errors = cudalog_save_errors();
    void *none = NULL;
    void *const fresh = cudalog_map_zeros(size);
    if (fresh != NULL && !atomic_compare_exchange_strong(pages, &none, fresh)) {
        cudalog_unmap_zeros(fresh, size); /* another thread was first */
    } else if (fresh != NULL) {
        const size_t index = table_count++;
        if (index < CUDALOG_COUNT_OF(tables)) {
            tables[index].pages = pages;
            tables[index].size = size;
        }
    }
    cudalog_restore_errors(errors);
    return *pages;
}

void cudalog_unmap_tables(void) {
    for (size_t i = 0; i < table_count && i < CUDALOG_COUNT_OF(tables); i++) {
        cudalog_unmap_zeros(atomic_exchange(tables[i].pages, NULL), tables[i].size);
    }
    table_count = 0;
}
