/* The search that stands in for _dl_find_object before glibc 2.35. */
#include "harness.h"

#include "library/os/linux/module_list.h"

#include <dlfcn.h>
#include <sys/mman.h>

static const struct link_map *entry_of(const void *address) {
    Dl_info info;
    struct link_map *entry;
    assert_true(dladdr1(address, &info, (void **)&entry, RTLD_DL_LINKMAP));
    return entry;
}

static const struct link_map *libc(void) {
    return entry_of(dlsym(RTLD_DEFAULT, "gnu_get_libc_version"));
}

static void expect_found(const struct link_map *known, const void *address,
                         const struct link_map *expected) {
    struct dl_phdr_info found;
    assert_true(cudalog_find_listed_module(known, (uintptr_t)address, &found));
    assert_ptr_equal(found.dlpi_name, expected->l_name);
    assert_int_equal(found.dlpi_addr, expected->l_addr);
}

static void *load(const char *path) {
    void *const module = dlopen(path, RTLD_NOW);
    assert_non_null(module);
    return module;
}

TEST(standin, it_finds_what_dladdr_finds_and_nothing_else) {
    static int variable;
    const void *const addresses[] = {&variable, driver_symbol("cuInit"),
                                     dlsym(RTLD_DEFAULT, "gnu_get_libc_version")};
    for (size_t i = 0; i < 2 * COUNT_OF(addresses); i++) {
        expect_found(libc(), addresses[i / 2], entry_of(addresses[i / 2]));
    }
    const void *const others[] = {NULL, &others,
                                  mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_false(
            cudalog_find_listed_module(libc(), (uintptr_t)others[i], &(struct dl_phdr_info){0}));
    }
}

TEST(none, a_library_that_takes_anothers_place_is_found_in_its_stead) {
    static const char *const PATHS[] = {MODULES "/libframe_of_200.so",
                                        MODULES "/libframe_of_2000.so"};
    for (size_t i = 0; i < 4; i++) {
        void *const module = load(PATHS[i % 2]);
        const void *const function = dlsym(module, "call_from_frame");
        expect_found(libc(), function, entry_of(function));
        dlclose(module);
        assert_false(
            cudalog_find_listed_module(libc(), (uintptr_t)function, &(struct dl_phdr_info){0}));
    }
}

static atomic_bool done;

/* What it frees is soon overwritten. */
static void *load_and_unload(void *unused) {
    for (size_t size = 0; !done; size = (size + 8) % 2048) {
        dlclose(load(MODULES "/libframe_of_200.so"));
        void *volatile const junk = malloc(size + 1);
        memset(junk, 0x58, size);
        free(junk);
    }
    return unused;
}

TEST(standin, libraries_may_come_and_go_meanwhile) {
    skip_unless_native("a read of the loader's freed memory");
    const struct link_map *const known = libc();
    const pthread_t thread = start_thread(load_and_unload, NULL);
    for (int i = 0; i < 3000; i++) {
        void *const module = load(MODULES "/libframe_of_2000.so");
        const void *const function = dlsym(module, "call_from_frame");
        const struct link_map *const expected = entry_of(function);
        for (int n = 0; n < 10; n++) {
            expect_found(known, function, expected);
            assert_false(cudalog_find_listed_module(known, UINTPTR_MAX, &(struct dl_phdr_info){0}));
        }
        dlclose(module);
    }
    done = true;
    pthread_join(thread, NULL);
}
