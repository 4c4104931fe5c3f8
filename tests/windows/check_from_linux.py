"""What was built for Windows, as Linux's tools see it. Tests.cmake names this suite."""

import re
import zipfile
from pathlib import Path

from harness import BUILD, FAIL_SENTENCE, SOURCE, missing, read, run, test, tool

LINUX = BUILD.parent
MSVC = ("--driver-mode=cl", "--target=x86_64-pc-windows-msvc", "/W4", "/WX", "/X", "/Zl", "/GS-")
# We have none of Microsoft's headers. These declare what ours use of them.
STANDARD = {
    "string.h": "#include <stddef.h>\n"
    '#ifdef __cplusplus\nextern "C" {\n#endif\n'
    "void *memcpy(void *, const void *, size_t); void *memset(void *, int, size_t);\n"
    "#ifdef __cplusplus\n}\n#endif",
    "cstddef": "#include <stddef.h>\nnamespace std { using ::size_t; }",
    "atomic": "namespace std { template <class T> struct atomic { T v; operator T() const;"
    " void operator=(T); }; }",
    "utility": "namespace std { template <class T> T &&move(T &); }",
    "new": "namespace std { extern struct nothrow_t {} nothrow; }\n"
    "void *operator new(size_t, std::nothrow_t) noexcept;\n"
    "void operator delete(void *, std::nothrow_t) noexcept;",
    "functional": "namespace std { template <class> struct function;"
    " template <class A> struct function<void(A)> { template <class F> function(F) {}"
    " void operator()(A) const; explicit operator bool() const; }; }",
    "string": "namespace std { struct string { string(size_t, char); char &operator[](size_t);"
    " size_t size() const; void resize(size_t); const char *c_str() const; }; }",
}


def compile_as_msvc(source, headers, *flags):
    Path("std").mkdir(exist_ok=True)
    for name, text in STANDARD.items():
        Path("std", name).write_text(f"#pragma once\n{text}\n")
    own = Path(run(tool("clang"), "-print-resource-dir").stdout.strip(), "include")
    includes = (f"/imsvc{own}", "/imsvcstd", f"/I{headers}")
    run(tool("clang"), *MSVC, "/clang:-ffreestanding", *includes, *flags, "/c", source)


def unpacked_zip():
    archive = next(LINUX.glob("release/*.zip"), None) or missing("packaging/run has made no zip")
    zipfile.ZipFile(archive).extractall()
    return Path(archive.stem).resolve()


@test("standin")
def the_dll_needs_only_windows_and_exports_the_public_names():
    dump = run(tool("x86_64-w64-mingw32-objdump"), "-p", unpacked_zip() / "bin/cudalog.dll").stdout
    needed = {name.lower() for name in re.findall(r"DLL Name: (\S+)\.dll", dump)}
    assert needed == {"kernel32", "ntdll", "msvcrt", "api-ms-win-core-synch-l1-2-0"}
    headers = "".join(read(header) for header in (SOURCE / "include/cudalog").glob("*.h"))
    public = set(re.findall(r"CUDALOG_API [^(;#]*?(cudalog_\w+)\(", headers))
    assert set(re.findall(r"\t\[ *\d+\] (\w+)$", dump, re.MULTILINE)) == public


@test("standin")
def the_headers_compile_in_msvcs_mode():
    Path("use.c").write_text(
        "#include <cudalog/sinks.h>\nint f(int r) { return CUDALOG_CHECK(r); }"
    )
    Path("use.cpp").write_text(
        """#include <cudalog/cudalog.hpp>
        enum result { fine };
        result f(result r) {
            cudalog::registration on;
            cudalog::scope scope("f");
            cudalog::sink sink([](const cudalog_record &record) { cudalog::describe(record); });
            return CUDALOG_CHECK(r);
        }"""
    )
    for disabled in ((), ("/DCUDALOG_DISABLE",)):
        compile_as_msvc("use.c", SOURCE / "include", *disabled)
        compile_as_msvc("use.cpp", SOURCE / "include", "/EHsc", *disabled)


@test("standin")
def a_program_with_no_runtime_links_the_zip_as_msvc_would():
    folder = unpacked_zip()
    Path("main.c").write_text(
        """#include <cudalog/cudalog.h>
        int start(void) {
            int failed = cudalog_register();
            failed |= cudalog_emit(CUDALOG_SEVERITY_ERROR, "Returning 2 (OOM) from cuMemAlloc");
            return failed | cudalog_unregister();
        }"""
    )
    compile_as_msvc("main.c", folder / "include")
    link = ("/entry:start", "/subsystem:console", "/opt:ref", f"/out:{folder}/bin/main.exe")
    run(tool("lld-link"), *link, "main.obj", folder / "lib/cudalog.lib")
    assert "cuMemAlloc failed with OOM (2)" in run("wine", folder / "bin/main.exe").stderr


def build_consumer(*definitions):
    toolchain = f"-DCMAKE_TOOLCHAIN_FILE={SOURCE}/cmake/mingw-wine.cmake"
    consumer = SOURCE / "tests/packaging/consumer"
    said = run("cmake", "-S", consumer, "-B", "b", toolchain, *definitions).stdout
    run("cmake", "--build", "b")
    return said


@test("standin")
def cmake_finds_the_zips_package():
    folder = unpacked_zip()
    build_consumer("-DWAY=find_package", f"-Dcudalog_DIR={folder}/lib/cmake/cudalog")
    run("wine", "b/with_cudalog.exe", env={"WINEPATH": folder / "bin"})


@test("standin")
def another_compiler_gets_no_ops_and_is_told_of_the_dll():
    Path("CMakeLists.txt").write_text(
        f"""cmake_minimum_required(VERSION 3.20)
        project(user C)
        add_subdirectory({SOURCE} cudalog)
        file(GENERATE OUTPUT defined CONTENT
            "$<TARGET_PROPERTY:cudalog::cudalog,INTERFACE_COMPILE_DEFINITIONS>")"""
    )
    Path("clang-cl").symlink_to(tool("clang"))
    cross = ("-DCMAKE_SYSTEM_NAME=Windows", f"-DCMAKE_C_COMPILER={Path('clang-cl').absolute()}")
    said = run("cmake", "-G", "Ninja", "-B", "b", *cross, "-DCMAKE_C_COMPILER_WORKS=ON").stdout
    assert "windows-x86_64.zip" in said and read("b/defined") == "CUDALOG_DISABLE"


@test("standin")
def the_one_file_links_and_does_nothing():
    source = LINUX / "cudalog.c"
    source.exists() or missing("tests/run has made no cudalog.c")
    Path("main.c").write_text("#include <cudalog.h>\nint main(void) { return cudalog_register(); }")
    run(tool("x86_64-w64-mingw32-gcc-win32"), f"-I{SOURCE}/include/cudalog", "main.c", source)
    run("wine", "a.exe", status=1)


@test("standin")
def the_command_on_linux_reads_its_logs():
    command = LINUX / "cudalog"
    command.exists() or missing("tests/run has not built the command")
    here = {"CUDALOG_TEST_IN_CHILD": 1}
    run("wine", BUILD / "tests/test_windows.exe", "writes_logs_for_the_command", env=here)
    for name in ("windows.log", "windows.jsonl"):
        assert Path(name).read_bytes().count(b"\r\n") >= 2
        said = run(command, "report", name).stdout
        assert FAIL_SENTENCE in " ".join(said.split()) and "2 times" in said and "step 1" in said
        assert re.search(r"at Z:\\\S+\\test_windows.exe\+0x", said) and "\\r" not in said, said
