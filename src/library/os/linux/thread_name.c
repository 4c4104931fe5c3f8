#include "library/os/thread_name.h"

#include "library/base/buffer.h"
#include "library/os/thread.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

static void read_from_proc(int32_t tid, cudalog_thread_name *name) {
    char path[48];
    cudalog_buffer out = cudalog_buffer_over(path, sizeof path);
    cudalog_put(&out, "/proc/self/task/");
    cudalog_put_signed(&out, tid);
    cudalog_put(&out, "/comm");
    cudalog_buffer_end(&out);

    const int cancel_state = cudalog_hold_cancel();
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd >= 0) {
        const ssize_t length = read(fd, name->text, sizeof name->text);
        name->text[length > 0 ? length - 1 : 0] = '\0'; /* in place of the newline */
        close(fd);
    }
    cudalog_restore_cancel(cancel_state);
}

cudalog_thread_name cudalog_name_of_thread(int32_t tid) {
    const int saved_errno = errno;
    cudalog_thread_name name = {""};
    if (tid == cudalog_tid()) {
        prctl(PR_GET_NAME, name.text);
    } else {
        read_from_proc(tid, &name);
    }
    errno = saved_errno;
    return name;
}
