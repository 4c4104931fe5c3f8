# shellcheck shell=bash
# Gets what the examples, tests and benchmark need, without root. Source it in the checkout's root.
# Everything goes into one folder, which can simply be deleted. A conda client also keeps what it
# downloads in a cache of its own, and lists each folder in ~/.conda/environments.txt.

# shellcheck disable=SC2034 # for the scripts that source this
build=${CUDALOG_BUILD:-$PWD/build}
deps=${CUDALOG_DEPS:-$PWD/build/deps}

# Shows a command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

conda_client() {
    command -v micromamba || command -v mamba || command -v conda
}

# conda_install NAME PACKAGE...: into $deps/NAME, unless that is there already.
conda_install() {
    local prefix=$deps/$1 names=${*:2} client
    shift
    ! grep -qsxF -- "$names" "$prefix/.complete" || return 0
    client=$(conda_client) || {
        echo "No conda client (micromamba, mamba or conda) is on PATH to get ${names#--no-deps }."
        return 1
    }
    echo "Installing ${names#--no-deps } from conda-forge into $prefix ..."
    rm -rf "$prefix"
    mkdir -p "$deps"
    used_conda=$client
    quietly "$client" create --yes --quiet --prefix "$prefix" --override-channels \
        --channel conda-forge "$@" && echo "$names" >"$prefix/.complete"
}

# debian_unpack NAME PACKAGE...: into $deps/NAME. Nothing is installed, so no service starts. A -dev
# package brings its library, whose name differs between releases. Set $architecture for another
# machine's packages.
debian_unpack() {
    command -v apt-get >/dev/null || return 1
    local prefix=$deps/$1 state=$deps/apt package
    local apt=(apt-get -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state/cache")
    shift
    if [ -n "${architecture:-}" ]; then
        apt+=(-o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture")
    fi
    echo "Unpacking the system's packages $* into $prefix ..."
    rm -rf "$state"
    mkdir -p "$state/lists/partial" "$state/cache" "$state/packages"
    quietly "${apt[@]}" update || return 1
    local packages=("$@")
    for package; do
        [[ $package != *-dev ]] || mapfile -t -O "${#packages[@]}" packages < <(
            apt-cache "${apt[@]:1}" --no-all-versions show "$package" |
                grep '^Depends:' | grep -oP '[^ ]+(?= \(= )')
    done
    (cd "$state/packages" && quietly "${apt[@]}" download "${packages[@]}") || return 1
    for package in "$state"/packages/*.deb; do
        dpkg-deb -x "$package" "$prefix" || return 1
    done
    rm -rf "$state"
}

# debian_source NAME PACKAGE: its makers' own archive, unpacked into $deps/NAME.
debian_source() {
    local state=$deps/apt-source
    local apt=(apt-get -o "Dir::State::Lists=$state/lists" -o "Dir::Cache=$state"
        -o Dir::Etc::SourceList=/dev/null -o "Dir::Etc::SourceParts=$state")
    rm -rf "$state"
    mkdir -p "$state/lists/partial" "$state/unpacked"
    # shellcheck disable=SC2016 # apt fills these in
    apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Origin: Debian' |
        sort -u >"$state/sources.list"
    quietly "${apt[@]}" update &&
        (cd "$state" && quietly "${apt[@]}" source --download-only "$2") &&
        tar --extract --file "$state/$2"_*.orig.tar.?z --strip-components 1 -C "$state/unpacked" &&
        mv "$state/unpacked" "$deps/$1" && rm -rf "$state"
}

need_build_tools() {
    command -v "${CC:-cc}" >/dev/null || {
        echo "A C compiler is needed: install gcc or clang, and make." >&2
        return 1
    }
    command -v cmake >/dev/null && return
    conda_install cmake cmake make || {
        echo "CMake 3.20 or later is needed: install it." >&2
        return 1
    }
    PATH=$deps/cmake/bin:$PATH
}

need_xz() {
    command -v xz >/dev/null && return
    conda_install xz xz || debian_unpack xz xz-utils || {
        echo "xz is needed, and could not be fetched: install it." >&2
        return 1
    }
    PATH=$deps/xz/bin:$deps/xz/usr/bin:$PATH
}

driver_folder() {
    echo "$deps/driver-$1/cuda-compat"
}

# NVIDIA's own libcuda.so.1, about 220 MB each, under NVIDIA's licence: never commit it.
install_driver() {
    local -A releases=([12.9]=575.57.08 [13.1]=590.48.01 [13.2]=595.45.04)
    conda_install "driver-$1" "cuda-compat-impl=${releases[$1]}"
}

# The toolkit's stub, under the name by which programs load a driver.
install_stub() {
    conda_install toolkit-stub cuda-driver-dev=12.9 || return 1
    mkdir -p "$deps/stub"
    ln -sf "$deps"/toolkit-stub/targets/*/lib/stubs/libcuda.so "$deps/stub/libcuda.so.1"
}

# install_python VERSION: with what it takes to build and test the package.
install_python() {
    conda_install "python-$1" "python=$1" pip pytest python-build scikit-build-core
}

has_headers() {
    printf '#include <%s>\n' "$@" | "${CC:-cc}" -E -x c - >/dev/null 2>&1
}

need_cmocka() {
    has_headers cmocka.h || [ -e "$deps/debian/usr/include/cmocka.h" ] ||
        conda_install cmocka cmocka || debian_unpack debian libcmocka-dev || {
        echo "cmocka is needed, and could not be fetched: install its development package." >&2
        return 1
    }
}

# What libdw and libelf link, and no more: the rest of elfutils' dependencies are large, and one has
# an iconv.h that would hide glibc's.
conda_command_libraries=(--no-deps jansson pcre2 elfutils zlib libzlib liblzma zstd bzip2)

# Jansson, PCRE2, elfutils and zlib, for the command. Every later run of CMake finds them.
need_command_libraries() {
    ! has_headers jansson.h pcre2.h elfutils/libdwfl.h zlib.h || return 0
    local prefix=$deps/command-debian/usr
    if [ -e "$prefix/.complete" ] && [ -e "$prefix/include/pcre2.h" ]; then
        :
    elif conda_install command-libraries "${conda_command_libraries[@]}"; then
        prefix=$deps/command-libraries
    elif debian_unpack command-debian libjansson-dev libpcre2-dev libdw-dev libelf-dev zlib1g-dev; then
        touch "$prefix/.complete"
    else
        echo "The command needs Jansson, PCRE2, elfutils and zlib, which could not be fetched:" \
            "install their development packages, or a conda client." >&2
        return 1
    fi
    export CMAKE_PREFIX_PATH=$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
}

say_where_things_are() {
    echo "The build is in $build."
    [ ! -d "$deps" ] || echo "What was fetched is in $deps."
    [ -z "${used_conda:-}" ] ||
        echo "${used_conda##*/} also keeps the downloads in its cache, which" \
            "'${used_conda##*/} clean --all' empties, and notes the folders in ~/.conda."
    [ ! -x "$build/cudalog" ] || echo "The command is $build/cudalog"
}
