// Incidents, with their hints, into spdlog. The lambda runs on a worker thread, so the logger's
// mutex is never taken under the driver's lock.
#include "provoke.h"

#include <cudalog/cudalog.hpp>
#include <spdlog/spdlog.h>

int main() {
    const cudalog::sink forward([](const cudalog_record &record) {
        const bool error = record.severity == CUDALOG_SEVERITY_ERROR;
        spdlog::log(error ? spdlog::level::err : spdlog::level::warn, "[cuda, thread {}] {}",
                    record.tid, cudalog::describe(record));
    });
    const cudalog::registration registered;

    provoke_cuda_error();
    return registered ? 0 : 1;
}
