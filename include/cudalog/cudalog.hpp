/* cudalog for C++11 and later: header-only conveniences over <cudalog/cudalog.h>.
 * SPDX-License-Identifier: Apache-2.0
 *
 * No constructor throws for a cudalog error, because a program should carry on without its log.
 * Each guard converts to false instead, and status() says why. Exceptions may be turned off.
 */
#ifndef CUDALOG_CUDALOG_HPP
#define CUDALOG_CUDALOG_HPP

#include "cudalog.h"

#include <atomic>
#include <cstddef>
#include <functional>
#include <new>
#include <string>
#include <utility>

namespace cudalog {

namespace detail {

/* Gives `write`, which works as snprintf does, a string that is long enough. */
template <typename Write> CUDALOG_LOCAL std::string written_by(Write write) {
    std::string text(512, '\0');
    for (;;) {
        const std::size_t length = write(&text[0], text.size());
        const bool fitted = length < text.size();
        text.resize(fitted ? length : length + 1);
        if (fitted) {
            return text;
        }
    }
}

class guard {
  public:
    guard(const guard &) = delete;
    guard &operator=(const guard &) = delete;

    cudalog_status status() const noexcept {
        return status_;
    }
    explicit operator bool() const noexcept {
        return status_ == CUDALOG_OK;
    }

  protected:
    /* `end` is of the copy of cudalog that began it, whichever module's code ends the guard. */
    explicit guard(cudalog_status result, cudalog_status (*end)() = nullptr) noexcept
        : status_(result), end_(end) {
    }
    ~guard() {
        if (end_ != nullptr) {
            end_();
        }
    }

    void end_only_after_success() noexcept {
        end_ = status_ == CUDALOG_OK ? end_ : nullptr;
    }

    void set_status(cudalog_status result) noexcept {
        status_ = result;
    }

  private:
    cudalog_status status_;
    cudalog_status (*end_)();
};

} // namespace detail

/* ---- Text: each is one escaped line, and empty when there is nothing to say ---- */

/* As cudalog_explain. Takes a cudaError_t or a CUresult. */
CUDALOG_LOCAL inline std::string explain(int result) {
    return detail::written_by(
        [result](char *buffer, std::size_t size) { return cudalog_explain(result, buffer, size); });
}

/* As cudalog_explain_last: for the statuses of cuBLAS and cuDNN, which are no driver codes. */
CUDALOG_LOCAL inline std::string explain_last() {
    return detail::written_by(cudalog_explain_last);
}

/* As cudalog_record_describe: the sentence with its hint, for another logger. */
CUDALOG_LOCAL inline std::string describe(const cudalog_record &record) {
    return detail::written_by([&record](char *buffer, std::size_t size) {
        return cudalog_record_describe(&record, buffer, size);
    });
}

/* ---- Guards ---- */

/* For programs: registers until the last such guard ends. A cudalog_register outlasts them. */
class registration : public detail::guard {
  public:
    CUDALOG_LOCAL registration() noexcept
        : guard(cudalog_registration_begin(), cudalog_registration_end) {
        end_only_after_success();
    }
};

/* For libraries: cudalog_acquire and cudalog_release, which start no output. */
class hold : public detail::guard {
  public:
    CUDALOG_LOCAL hold() noexcept : guard(cudalog_acquire(), cudalog_release) {
        end_only_after_success();
    }
};

/* Labels this thread's records. It must end on the thread that made it. */
class scope : public detail::guard {
  public:
    CUDALOG_LOCAL explicit scope(const char *label) noexcept
        : guard(cudalog_scope_push(label), cudalog_scope_pop) {
    }
    CUDALOG_LOCAL explicit scope(const std::string &label) noexcept : scope(label.c_str()) {
    }
};

/* ---- A sink made from a lambda ---- */

enum class delivery {
    queued, /* on a worker thread, where the function may take locks and wait */
    at_once /* under the driver's lock: read the top of <cudalog/cudalog.h> first */
};

/* Calls `write` for each record, one at a time, until it ends. An exception from `write` is counted
 * as a failed write. The route's zero fields default to incidents, and a queue of 1024. */
class sink : public detail::guard {
  public:
    using function = std::function<void(const cudalog_record &)>;

    CUDALOG_LOCAL explicit sink(function write, cudalog_route route = cudalog_route(),
                                delivery how = delivery::queued)
        : guard(CUDALOG_OK) {
        route.size = sizeof route;
        if (route.kinds == 0) {
            route.kinds = CUDALOG_KIND_INCIDENT;
        }
        if (how == delivery::at_once) {
            route.queue_length = 0;
        } else if (route.queue_length == 0) {
            route.queue_length = 1024;
        }
        set_status(write ? start(std::move(write), route) : CUDALOG_ERR_BAD_ARGUMENT);
    }

    sink(const sink &) = delete;
    sink &operator=(const sink &) = delete;

    /* Delivers what is queued. If that takes over CUDALOG_TIME_LIMIT_MS, the rest is dropped: a
     * call of `write` that has begun runs on, and no other begins. */
    ~sink() {
        if (handle_ != nullptr && destroy_(handle_) != CUDALOG_OK) {
            state_->abandoned = true;
        }
    }

    /* For cudalog_get_sink_stats. It stays this object's. */
    cudalog_sink *get() const noexcept {
        return handle_;
    }

  private:
    /* Owned by the C sink, which can outlive this object. */
    struct state {
        function write;
        std::atomic<bool> abandoned;
    };

    CUDALOG_LOCAL cudalog_status start(function write, const cudalog_route &route) {
        cudalog_sink_vtable vtable = cudalog_sink_vtable();
        vtable.size = sizeof vtable;
        vtable.write = call;
        vtable.destroy = [](void *ours) { delete static_cast<state *>(ours); };
        state_ = new (std::nothrow) state{std::move(write), {false}};
        if (state_ == nullptr) {
            return CUDALOG_ERR_NO_MEMORY;
        }
        const cudalog_status created = cudalog_sink_create(&vtable, state_, &handle_);
        destroy_ = cudalog_sink_destroy;
        if (handle_ == nullptr) { // an error, or cudalog is disabled
            delete state_;
            return created;
        }
        return cudalog_add_sink(handle_, &route);
    }

    CUDALOG_LOCAL static int call(void *ours, const cudalog_record *record) noexcept {
        const state &self = *static_cast<const state *>(ours);
        if (self.abandoned) {
            return -1;
        }
#if defined(__cpp_exceptions) || defined(__EXCEPTIONS) || defined(_CPPUNWIND)
        try {
            self.write(*record);
        } catch (...) {
            return -1;
        }
#else
        self.write(*record);
#endif
        return 0;
    }

    state *state_ = nullptr;
    cudalog_sink *handle_ = nullptr;
    cudalog_status (*destroy_)(cudalog_sink *) = nullptr;
};

} // namespace cudalog

#endif
