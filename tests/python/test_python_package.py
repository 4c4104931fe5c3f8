"""The Python package, on the oldest and the newest Python. Most of its tests are in package/."""

import os
import re
import shutil
import sys
from pathlib import Path

from harness import FAIL_SENTENCE, PRODUCTS, SOURCE, built, read, run, skip, test, tool

sys.path.insert(0, str(SOURCE / "tests/python"))
from interpreters import HERE, NEWEST, OLDEST, installed_versions, python  # noqa: E402

FROM_BUILD = {"PYTHONPATH": f"{PRODUCTS}/python:{HERE}/package"}
FAIL = "import ctypes; ctypes.CDLL('libcuda.so.1').cuLogsUnregisterCallback(None)"


def pytest(file, *options, versions=(OLDEST, NEWEST)):
    for version in versions:
        command = (python(version), "-m", "pytest", "-p", "no:cacheprovider", "-q", "-rs")
        print(run(*command, *options, HERE / "package" / file, env=FROM_BUILD).stdout)


@test("any")
def records_arrive_at_once_on_the_main_thread():
    pytest("test_main_thread.py")


@test("any")
def logging():
    pytest("test_logging.py")


@test("any")
def explaining():
    pytest("test_explaining.py")


@test("standin")
def delivery():
    pytest("test_delivery.py")


@test("real")
def delivery_under_a_real_drivers_lock():
    pytest("test_delivery.py", "-k", "holds_the_lock or TestHandlers or amid or its_parents")


@test("standin")
def the_programs_signals_modules_and_interpreters():
    pytest("test_host.py")


@test("standin")
def gevent_and_eventlet():
    pytest("test_green.py", versions=["green"])


@test("standin")
def the_pytest_plugin():
    pytest("test_plugin.py", "-p", "pytester")


@test("standin")
def one_build_serves_every_version():
    code = f"import cudalog; got = []; cudalog.register(callback=got.append)\n{FAIL}\nprint(*got)"
    for version in (*installed_versions(), "free-threaded"):
        assert run(python(version), "-c", code, env=FROM_BUILD).stdout.startswith(FAIL_SENTENCE)


def expect_advice(advice):
    code = """
import cudalog, sys
with cudalog.scope("step"), cudalog.explained():
    assert cudalog.explain() == ""
try:
    cudalog.register()
except cudalog.Error as error:
    print(error)
assert len(sys._current_frames()) == 1
"""
    Path("test_it.py").write_text("def test_it(cuda_incidents): pass")
    for version in (OLDEST, NEWEST):
        assert advice in run(python(version), "-c", code, env=FROM_BUILD).stdout
        session = (python(version), "-m", "pytest", "-p", "cudalog.pytest_plugin", "-rs")
        assert advice in run(*session, env=FROM_BUILD).stdout
        assert advice in run(*session, "--cuda-errors", env=FROM_BUILD, status=4).stderr


@test("none")
def with_no_driver():
    expect_advice("libcuda.so.1")


@test("old")
def with_an_old_driver():
    expect_advice("12.9")


@test("real")
def under_cudalog_run_nothing_is_printed_twice():
    def watch(setup):
        code = f"import cudalog, logging, sys; {setup}; cudalog.register(); {FAIL}"
        return run(built("cudalog"), "run", "--exec", python(NEWEST), "-c", code, env=FROM_BUILD)

    assert watch("pass").stderr.count(FAIL_SENTENCE) == 1
    done = watch("logging.basicConfig(stream=sys.stdout)")
    assert (done.stdout.count(FAIL_SENTENCE), done.stderr.count(FAIL_SENTENCE)) == (1, 1)


@test("real")
def the_manuals_examples_run():
    first, notebook, fixture = re.findall(
        "```python\n(.*?)```", read(SOURCE / "docs/python.md"), re.S
    )
    ending = run(python(NEWEST), "-c", first, env=FROM_BUILD, status=1).stderr.splitlines()[-2:]
    assert "".join(f"    {line}\n" for line in ending) in read(SOURCE / "docs/python.md")
    done = run(python(NEWEST), "-c", f"import cudalog; {FAIL}\n{notebook}", env=FROM_BUILD)
    assert FAIL_SENTENCE in done.stdout
    Path("test_it.py").write_text(fixture)
    session = ("-m", "pytest", "-p", "cudalog.pytest_plugin", "--cuda-errors")
    assert "1 passed" in run(python(NEWEST), *session, env=FROM_BUILD).stdout


def pip_install(version, what, *options):
    """Into a new environment, which takes only the build's tools from the one that has them."""
    if os.environ["CUDALOG_TEST_INSTRUMENT"]:
        skip("pip makes a build of its own")
    tool("cmake")
    run(python(version), "-m", "venv", "--system-site-packages", "--without-pip", version)
    pip = (f"{version}/bin/python", "-m", "pip", "install", "--no-index", "--no-build-isolation")
    run(*pip, "--no-cache-dir", *options, what)
    Path("test_it.py").write_text(f"def test_it(cuda_incidents):\n {FAIL}\n assert cuda_incidents")
    run(f"{version}/bin/python", "-m", "pytest", "test_it.py", "--cuda-errors")
    return Path(version, "bin").resolve()


def copy_of_the_source():
    Path("source/docs").mkdir(parents=True)
    for name in ("cmake", "include", "src"):
        shutil.copytree(SOURCE / name, f"source/{name}")
    for name in ("CMakeLists.txt", "pyproject.toml", "LICENSE", "docs/python.md"):
        shutil.copy(SOURCE / name, f"source/{name}")
    return Path("source").resolve()


QUICKLY = "-Ccmake.define.CMAKE_C_FLAGS_RELEASE=-O0"


@test("standin")
def a_wheel_brings_the_command_to_every_version():
    built("cudalog")
    source = copy_of_the_source()
    run(python(NEWEST), "-m", "build", "--no-isolation", QUICKLY, "--outdir=dist", source)
    shutil.rmtree(source)
    (wheel,) = Path("dist").glob("cudalog-*-py3-none-linux_*.whl")
    for version in (OLDEST, NEWEST):
        programs = pip_install(version, wheel)
        code = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0); " + FAIL
        done = run(programs / "cudalog", "run", programs / "python", "-c", code)
        assert FAIL_SENTENCE in done.stderr
        assert list(programs.parent.glob("lib/*/site-packages/cudalog/py.typed"))


def git_url():
    source = copy_of_the_source()
    git = (tool("git"), "-C", source, "-c", "user.name=test", "-c", "user.email=test@localhost")
    for step in (["init"], ["add", "."], ["commit", "-m", "All"]):
        run(*git, *step)
    return f"git+file://{source}"


@test("standin")
def from_git_with_no_jansson_or_elfutils():
    hidden = ("CMAKE_FIND_ROOT_PATH=/nowhere", "CMAKE_FIND_ROOT_PATH_MODE_INCLUDE=ONLY")
    options = [f"-Ccmake.define.{setting}" for setting in hidden]
    programs = pip_install(OLDEST, git_url(), QUICKLY, *options)
    assert "Jansson, PCRE2 and elfutils" in run(programs / "cudalog", "--help", status=125).stderr


@test("newest")
def from_git_the_command_explains_a_failing_call():
    built("cudalog")
    programs = pip_install(NEWEST, git_url(), QUICKLY)
    shutil.rmtree("source")
    code = "import ctypes; ctypes.CDLL('libcuda.so.1').cuInit(0); " + FAIL
    assert FAIL_SENTENCE in run(programs / "cudalog", "run", programs / "python", "-c", code).stderr
