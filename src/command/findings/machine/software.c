#include "command/common/text.h"
#include "command/findings/machine/checks.h"
#include "library/base/scan.h"
#include "library/incident/codes.h"

#include <string.h>

static int length_of_folder(const char *path) {
    return strrchr(path, '/') != NULL ? (int)(strrchr(path, '/') - path) : 0;
}

cudalog_verdict cudalog_check_driver(const cudalog_case *failure) {
    const cudalog_survey *const survey = failure->survey;
    const char *const path = cudalog_loaded_library(survey->libraries, "cuda");
    if (survey->driver_error[0] != '\0') {
        return CUDALOG_FOUND(
            "The driver's library does not load (%s); %s.", survey->driver_error,
            strstr(survey->driver_error, " map ") != NULL
                ? "it is there, but ulimit -v or -d leaves no room for it, or its folder is "
                  "mounted noexec"
            : survey->no_module
                ? "install the NVIDIA driver"
                : "start the container with access to the GPUs (--gpus all, or --nv), or install "
                  "the NVIDIA driver's libraries, or add their folder to LD_LIBRARY_PATH");
    }
    if (path != NULL &&
        (cudalog_is_stub_path(path) || failure->code == CUDALOG_CUDA_ERROR_STUB_LIBRARY)) {
        return CUDALOG_FOUND("The libcuda that loads is the toolkit's stub, %s, which is only for "
                             "linking. Take its folder, and any link to it, off the library path.",
                             path);
    }
    if (survey->unversioned_stub[0] != '\0') {
        return CUDALOG_FOUND(
            "A program that loads libcuda.so gets the toolkit's stub, %s, and error "
            "34. Take its folder off the library path.",
            survey->unversioned_stub);
    }
    return path != NULL ? CUDALOG_PASSED : CUDALOG_UNCHECKED;
}

/* Whatever /proc and /sys show, a driver that finds a GPU has some way to reach it. */
cudalog_verdict cudalog_check_module(const cudalog_case *failure) {
    const cudalog_survey *const survey = failure->survey;
    const cudalog_gpu *const card = CUDALOG_FIRST(survey->cards);
    if (!survey->no_module || failure->view->reachable.count != 0 || survey->device_count >= 0 ||
        (cudalog_state_of_device(survey, "/dev/nvidiactl") != CUDALOG_DEVICE_MISSING &&
         !survey->dead_devices)) {
        return survey->module_version[0] != '\0' ? CUDALOG_PASSED : CUDALOG_UNCHECKED;
    }
    if (card == NULL) {
        return CUDALOG_FOUND(
            "NVIDIA's kernel module is not loaded%s.",
            survey->cards.items != NULL
                ? ", and this machine has no NVIDIA GPU on its PCI bus. Run on one that has"
                : ". Install the NVIDIA driver, or run on a machine with a GPU");
    }
    if (card->driver[0] != '\0') {
        return CUDALOG_FOUND("The GPU at %s is held by the %s module, and NVIDIA's is not loaded. "
                             "Install the NVIDIA driver, keep the other from loading, and reboot.",
                             card->pci, card->driver);
    }
    return CUDALOG_FOUND("There is a GPU at %s, but NVIDIA's kernel module is not loaded. Try "
                         "modprobe nvidia. After an update of the kernel it must be rebuilt, and "
                         "Secure Boot refuses one that is not signed.",
                         card->pci);
}

/* As "580.95.05", or "". Where it did not tell, a name that has such a number is believed. */
static const char *release_of_libcuda(const cudalog_survey *survey) {
    const char *const path = cudalog_loaded_library(survey->libraries, "cuda");
    const cudalog_library_name name = cudalog_name_of_library(cudalog_or_empty(path));
    return survey->libcuda_release[0] != '\0' || name.major < 100 ? survey->libcuda_release
                                                                  : name.number;
}

/* A driver that has started is at one with its module, whatever their numbers. */
static bool has_started(const cudalog_case *failure) {
    const bool is_refusal = failure->code == CUDALOG_cudaErrorInsufficientDriver ||
                            failure->code == CUDALOG_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH ||
                            failure->code == CUDALOG_CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE;
    return failure->survey->device_count >= 0 ||
           (!is_refusal && strcmp(failure->api, "cuInit") != 0);
}

bool cudalog_libcuda_seems_stale(const cudalog_survey *survey) {
    const char *const release = release_of_libcuda(survey);
    return release[0] != '\0' && survey->device_count < 0 &&
           strverscmp(release, survey->module_version) < 0;
}

/* The two must be of one release. Only the compat package's libcuda may be the newer. */
cudalog_verdict cudalog_check_driver_versions(const cudalog_case *failure) {
    const char *const path = cudalog_loaded_library(failure->survey->libraries, "cuda");
    const char *const release = release_of_libcuda(failure->survey);
    const char *const module = failure->survey->module_version;
    const bool mismatched = failure->code == CUDALOG_CUDA_ERROR_SYSTEM_DRIVER_MISMATCH;
    if (path == NULL || module[0] == '\0' || release[0] == '\0') {
        return CUDALOG_UNCHECKED;
    }
    const int order = strverscmp(release, module);
    const bool unsupported = failure->code == CUDALOG_CUDA_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE;
    if (order == 0 || has_started(failure) || (order > 0 && !unsupported && !mismatched)) {
        return order == 0 || failure->code == 0 ? CUDALOG_PASSED : CUDALOG_UNCHECKED;
    }
    const char *const advice =
        strstr(path, "compat") == NULL
            ? order > 0 ? "The driver was updated, and the old module is still loaded: reboot."
                        : "Remove that copy, or take its folder off the library path; a container "
                          "must get the host's, and not bring its own."
        : order < 0   ? "That compat folder is stale: take it off the library path."
        : unsupported ? "The compat package does not support this GPU: take its folder off the "
                        "library path, and update the driver."
                      : "That compat package does not support this module: take its folder off "
                        "the library path, and update the driver.";
    return CUDALOG_FOUND("libcuda is version %s (%s), but the kernel module is %s. %s", release,
                         path, module, advice);
}

const char *cudalog_advise_driver(int64_t cuda_version) {
    return cudalog_sprint("Update the driver to one for CUDA %s or later, or on a data-centre GPU "
                          "install NVIDIA's cuda-compat-%ld-%ld package.",
                          cudalog_name_version(cuda_version), cuda_version / 1000,
                          cuda_version % 1000 / 10);
}

typedef struct {
    int64_t version;
    const char *source; /* a path, or "" */
} built_for;

static built_for newest_library(const cudalog_survey *survey) {
    built_for newest = {0, ""};
    CUDALOG_EACH(path, survey->libraries) {
        const int version = cudalog_name_of_library(path).cuda_version;
        newest = version > newest.version ? (built_for){version, path} : newest;
    }
    return newest;
}

static cudalog_verdict too_new(const char *what, built_for newest, int64_t driver,
                               const char *way_out) {
    const char *const advice = cudalog_advise_driver(newest.version);
    const bool has_source = newest.source[0] != '\0';
    return CUDALOG_FOUND("%s CUDA %s%s%s%s, but the driver is for CUDA %s. %s Or %s.", what,
                         cudalog_name_version(newest.version), has_source ? " (" : "",
                         newest.source, has_source ? ")" : "", cudalog_name_version(driver), advice,
                         way_out);
}

/* A driver serves every runtime of its own major version, but for the calls that came later. */
cudalog_verdict cudalog_check_runtime(const cudalog_case *failure) {
    built_for runtime = newest_library(failure->survey);
    int64_t driver = failure->survey->cuda_version;
    const char *at = failure->cause;
    int32_t said[2];
    const bool is_said = cudalog_scan_literal(&at, "Insufficient driver: ") &&
                         cudalog_scan_int32(&at, &said[0]) && cudalog_scan_literal(&at, " < ") &&
                         cudalog_scan_int32(&at, &said[1]);
    if (is_said) {
        driver = said[0];
        runtime = runtime.version / 1000 == said[1] / 1000 ? runtime : (built_for){said[1], ""};
    }
    if (driver <= 0 || runtime.version == 0 || cudalog_libcuda_seems_stale(failure->survey)) {
        return CUDALOG_UNCHECKED;
    }
    const bool needs_its_own = failure->code == CUDALOG_CUDA_ERROR_CALL_REQUIRES_NEWER_DRIVER;
    if (needs_its_own ? runtime.version <= driver
                      : runtime.version / 1000 <= driver / 1000 && !is_said) {
        return needs_its_own ? CUDALOG_UNCHECKED : CUDALOG_PASSED;
    }
    runtime.version = needs_its_own ? runtime.version : runtime.version / 1000 * 1000;
    return too_new("The program is built for", runtime, driver, "use a build for the older CUDA");
}

/* PTX comes in a program's files, or from NVRTC, whose wheel has the minor version in one name. */
cudalog_verdict cudalog_check_ptx(const cudalog_case *failure) {
    const int64_t driver = failure->survey->cuda_version;
    built_for newest = {0, ""};
    CUDALOG_EACH(code, failure->survey->gpu_code) {
        const int64_t version = code->ptx_cuda_version;
        newest = version > newest.version ? (built_for){version, code->path} : newest;
    }
    const bool is_in_file = newest.version > driver;
    newest = is_in_file ? newest : newest_library(failure->survey);
    if (failure->code != CUDALOG_CUDA_ERROR_UNSUPPORTED_PTX_VERSION || driver <= 0 ||
        newest.version <= driver) {
        return CUDALOG_UNCHECKED;
    }
    return too_new(is_in_file ? "The program has PTX from" : "The program uses", newest, driver,
                   "build for this GPU's own architecture, so that no PTX is needed");
}

/* Two major versions have names of their own, and so has a wheel's private copy: neither mixes.
 * Under WSL a small library loads its namesake from the folder of Windows' drivers. */
static bool are_of_two_installs(const char *one, const char *other) {
    const cudalog_library_name names[] = {cudalog_name_of_library(one),
                                          cudalog_name_of_library(other)};
    return strstr(one, "/wsl/drivers/") == NULL && strstr(other, "/wsl/drivers/") == NULL &&
           names[0].family != NULL && names[1].family != NULL &&
           strcmp(names[0].family, names[1].family) == 0 && !names[0].is_renamed &&
           !names[1].is_renamed &&
           (names[0].major == names[1].major || strcmp(names[0].family, "cuda") == 0) &&
           (length_of_folder(one) != length_of_folder(other) ||
            strncmp(one, other, (size_t)length_of_folder(one)) != 0);
}

cudalog_verdict cudalog_check_installs(const cudalog_case *failure) {
    const char *const *const paths = failure->survey->libraries.items;
    const size_t count = failure->survey->libraries.count;
    for (size_t i = 0; i < count; i++) {
        for (size_t n = 0; n < i; n++) {
            if (are_of_two_installs(paths[n], paths[i])) {
                return CUDALOG_FOUND(
                    "lib%s is loaded from two installs: %s and %s. Take one of the "
                    "folders off the library path, or uninstall one.",
                    cudalog_name_of_library(paths[n]).family, paths[n], paths[i]);
            }
        }
    }
    return count > 1 ? CUDALOG_PASSED : CUDALOG_UNCHECKED;
}

typedef enum {
    ALL_LATER,
    LATER_OF_MAJOR,
    ITS_OWN
} reach;

/* How each kind of code is named, and the GPUs that it runs on. */
static const struct {
    const char *prefix;
    const char *suffix;
    reach reach;
} KINDS[] = {[CUDALOG_CUBINS] = {"sm_", "", LATER_OF_MAJOR},
             [CUDALOG_EXACT_CUBINS] = {"sm_", "a", ITS_OWN},
             [CUDALOG_PTX] = {"compute_", "", ALL_LATER},
             [CUDALOG_EXACT_PTX] = {"compute_", "a", ITS_OWN},
             [CUDALOG_FAMILY_PTX] = {"compute_", "f", LATER_OF_MAJOR}};

static bool runs_on(const cudalog_gpu_code *code, int64_t architecture) {
    for (size_t i = 0; i < CUDALOG_KINDS_OF_CODE; i++) {
        CUDALOG_EACH(own, code->of[i]) {
            if (own == architecture ||
                (own < architecture && KINDS[i].reach != ITS_OWN &&
                 (KINDS[i].reach == ALL_LATER || own / 10 == architecture / 10))) {
                return true;
            }
        }
    }
    return false;
}

static const char *word_architectures(const cudalog_gpu_code *code) {
    cudalog_texts names = {0};
    for (size_t i = 0; i < CUDALOG_KINDS_OF_CODE; i++) {
        CUDALOG_EACH(own, code->of[i]) {
            *CUDALOG_PUSH(names) = cudalog_sprint("%s%ld%s", KINDS[i].prefix, own, KINDS[i].suffix);
        }
    }
    return cudalog_sprint("%s has code only for %s", code->path,
                          cudalog_join(names, SIZE_MAX, ", "));
}

/* The driver's own words are surer than our guess at which GPU it was. */
static int64_t architecture_of(const cudalog_case *failure, const char **name) {
    const char *at = cudalog_text_after(failure->cause, "for GPU ISA ");
    int32_t said = 0;
    const cudalog_gpu_list gpus = failure->gpus;
    int64_t architecture = at != NULL && cudalog_scan_int32(&at, &said) ? said : 0;
    for (size_t i = 0; i < gpus.count; i++) {
        const int64_t own = gpus.items[i]->architecture;
        if (said == 0 && i != 0 && own != architecture) {
            return 0;
        }
        architecture = said != 0 ? said : own;
        *name = own == architecture ? gpus.items[i]->name : *name;
    }
    return architecture;
}

cudalog_verdict cudalog_check_architecture(const cudalog_case *failure) {
    enum {
        MOST_FILES = 3
    };
    const char *name = "";
    const int64_t own = architecture_of(failure, &name);
    if (failure->code != CUDALOG_CUDA_ERROR_NO_BINARY_FOR_GPU || own <= 0) {
        return CUDALOG_UNCHECKED;
    }
    cudalog_texts lacking = {0};
    CUDALOG_EACH(code, failure->survey->gpu_code) {
        if (lacking.count < MOST_FILES && !runs_on(code, own)) {
            *CUDALOG_PUSH(lacking) = word_architectures(code);
        }
    }
    return CUDALOG_FOUND(
        "The GPU%s%s%s is sm_%ld, and %s. Build with -arch=sm_%ld, or install a build "
        "that supports this GPU.",
        name[0] != '\0' ? " (" : "", name, name[0] != '\0' ? ")" : "", own,
        lacking.count != 0 ? cudalog_join(lacking, MOST_FILES, "; ")
                           : "the code that was loaded has nothing for that",
        own);
}
