/* Where the loader would look for a library, for binaries in places where no test may put one. */
#include "harness.h"

#include "command/machine/search.h"

static bool keep_first(const char *path, void *first) {
    *(const char **)first = cudalog_keep(path);
    return true;
}

static const char *first_try(const char *binary, const char *rpath) {
    const char *first = "";
    const cudalog_linkage linkage = {.path = binary, .rpath = rpath};
    cudalog_search_like_loader(&(const cudalog_needer){&linkage, NULL}, "libcudnn.so.9", false,
                               keep_first, &first);
    return first;
}

TEST(none, the_origin_of_a_program_may_be_the_root) {
    assert_string_equal(first_try("/opt/app", "$ORIGIN"), "/opt/libcudnn.so.9");
    assert_string_equal(first_try("/app", "$ORIGIN/lib"), "/lib/libcudnn.so.9");
    assert_string_equal(first_try("/app", "$ORIGIN"), "/libcudnn.so.9");
    assert_string_equal(first_try("/app", ":/lib"), "./libcudnn.so.9");
}
