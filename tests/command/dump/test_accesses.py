"""What a dump's instruction read or wrote, and where. Bits are set as nvdisasm reads them."""

import signal
import struct

import dump_editor as editor
from harness import cudalog, report, test
from tracked_runs import own_lines, track

PREDICATES = 0x80000011
BASE = 0x7F68C7E00004  # in R2 of the first thread of "unaligned"
LOAD = 0x000EA2000C1E1D00_0004000402047981  # LDG.E.128 R4, desc[UR4][R2.64+0x400]
STORE = 0x000FE2000C101904_FFFFD00402007986  # STG.E desc[UR4][R2.64-0x30], R4
NOP = 0x000FC00000000000_0000000000007918
AWAIT_LOAD = NOP | 1 << 118
SET_P0 = 0x000FDA0003F06270_000000040200720C  # ISETP.GE.AND P0, PT, R2, R4, PT
BRANCH_BACK = 0x000FEA000383FFFF_FFFFFFFC00E88947
EXIT = 0x000FEA0003800000_000000000000794D


def move_to(register):
    return 0x000FE20000000F00_0000000100007802 | register << 16


def guarded(instruction, negated=False):
    return instruction & ~0xF000 | negated << 15


def edited(*code, ran=1, illegal=True, bases=None):
    """The dump "unaligned", with other instructions from the faulting one on."""
    dump = editor.Dump("unaligned")
    (at,) = struct.unpack_from("<Q", dump.first(editor.WARPS).data)
    for image in (each for each in dump.sections if each.type == editor.IMAGE and each.data):
        for header in editor.section_headers(image.data):
            if header[2] & 4 and header[3] <= at < header[3] + header[5]:
                start = header[4] + at - header[3]
                new = b"".join(each.to_bytes(16, "little") for each in code)
                image.data = image.data[:start] + new + image.data[start + len(new) :]
    threads = dump.first(editor.THREADS)
    for lane in range(32):
        threads.set(lane, 0, "Q", at + 16 * ran)
        threads.set(lane, 32, "I", editor.ILLEGAL_ADDRESS if illegal else 6)
    for row, sm in enumerate(dump.first(editor.SMS).rows()):
        if any(sm[8:12]):
            dump.first(editor.SMS).set(row, 8, "I", editor.ILLEGAL_ADDRESS if illegal else 6)
    for each in dump.sections:
        if each.type == editor.REGISTERS and bases:
            each.set(2, 0, "Q", bases[each.info])
        if each.type == PREDICATES:
            each.set(0, 0, "I", each.info == 9)
    return dump


def cause_of(dump):
    (cause,) = report(dump.save("core"))["runs"][0]["causes"]
    return cause


def address_of(*code, **how):
    value = cause_of(edited(*code, **how)).get("address", {}).get("value")
    return value and int(value, 0)


@test("none")
def the_recorded_dumps():
    for name, kind, size, pages in (
        ("unaligned", "read", 16, 1),
        ("gather", "read", 4, 0),  # the load overwrote its own base
        ("scatter", "write", 4, 0),  # the warp had exited
        ("scatter-debug", "write", 4, 2),  # only a history tells which page is bad
    ):
        cause = cause_of(editor.Dump(name))
        access = cause["kernel"]["access"]
        assert (access["kind"], access["bytes"]) == (kind, size)
        assert len(access.get("suspects", ())) == pages
        assert ("address" in cause) == (pages == 1) == ("compute-sanitizer" not in cause["hint"])
    said = cudalog("report", editor.Dump("unaligned").save("core")).stdout
    assert f"   It read 16 bytes at {BASE + 0x400:#x}, which is a multiple of only 4.\n" in said
    for name in ("shared", "assert", "trap", "stack"):
        assert "access" not in cause_of(editor.Dump(name))["kernel"]


@test("none")
def an_offset_has_its_sign_and_null_is_named():
    assert address_of(STORE, bases=[1 << 40] * 32) == (1 << 40) - 0x30
    assert cause_of(edited(LOAD, bases=[0] * 32))["address"] == {"value": "0x400", "null": True}


@test("none")
def a_base_that_may_have_changed_gives_no_address():
    assert address_of(LOAD, move_to(1), move_to(4), ran=3) == BASE + 0x400
    for between in (move_to(2), move_to(3), LOAD & ~(0xFF << 16), EXIT, 0x7FFF):
        assert address_of(LOAD, between, ran=2) is None, hex(between)
    for ran in (0, -1, 1000):
        assert address_of(LOAD, ran=ran) is None


@test("none")
def only_threads_that_ran_it_count():
    bases = [lane << 30 for lane in range(32)]
    assert address_of(LOAD, bases=bases) is None
    assert address_of(guarded(LOAD), bases=bases) == (9 << 30) + 0x400
    assert address_of(guarded(LOAD), SET_P0, ran=2, bases=bases) is None
    bases = [1 << 40 if lane != 9 else 0 for lane in range(32)]
    assert address_of(guarded(LOAD, negated=True), bases=bases) == (1 << 40) + 0x400
    bases = [(1 << 40) + (lane == 20) * 8 for lane in range(32)]
    assert address_of(LOAD, bases=bases, illegal=False) == (1 << 40) + 0x408


@test("none")
def a_warp_that_may_have_gone_round_a_loop_gives_no_address():
    assert address_of(STORE, NOP, BRANCH_BACK) is None
    assert address_of(LOAD, NOP, BRANCH_BACK) is None
    assert address_of(LOAD, AWAIT_LOAD, BRANCH_BACK) == BASE + 0x400


@test("none")
def another_encoding_gives_no_address():
    assert address_of(LOAD & ~(1 << 76)) is None  # it adds a uniform register
    dump = edited(LOAD)
    for each in dump.sections:
        if each.type == editor.STRTAB:
            each.data = each.data.replace(b"sm_90", b"sm_89")
    assert "access" not in cause_of(dump)["kernel"]


def dumped_launch():
    kernel = cause_of(edited(LOAD))["kernel"]
    return kernel["symbol"], kernel["grid_dim"][0]


DUMP_AND_ABORT = """
import shutil, socket
first = allocate(4 * MB); hole = allocate(2 * MB)
last = allocate(8 * MB)
cuda.cuMemFree_v2(hole); launch("stuck")
place = os.environ["CUDA_COREDUMP_FILE"].replace("%h", socket.gethostname())
shutil.copy("core", place.replace("%p", str(os.getpid())))
os.abort()"""


@test("standin")
def a_history_picks_the_bad_page_and_says_what_is_around_it():
    first, hole, last = (number << 30 for number in (1, 2, 3))  # the stand-in's allocations
    for bad, where, step in (
        (
            first + (5 << 20),
            "1.0 MiB past the end of an allocation of 4.0 MiB",
            "made at <module> (job.py:3)",
        ),
        (hole + 64, "inside an allocation of 2.0 MiB", "and freed at <module> (job.py:5)"),
        (
            last - (2 << 20),
            "2.0 MiB before the start of an allocation of 8.0 MiB",
            "made at <module> (job.py:4)",
        ),
    ):
        bases = [first if lane != 7 else bad - 0x400 for lane in range(32)]
        edited(LOAD, bases=bases).save("core")
        said = track(DUMP_AND_ABORT, "--kernel-faults", status=-signal.SIGABRT)
        assert f"It read 16 bytes at {bad:#x}.\n   That is {where}," in said and step in said, said
    edited(LOAD, bases=[hole + (lane << 12) for lane in range(32)]).save("core")
    assert "It read 16 bytes.\n" in track(DUMP_AND_ABORT, "--kernel-faults", status=-signal.SIGABRT)


@test("standin")
def the_launchs_own_arguments_come_before_other_memory():
    script = DUMP_AND_ABORT.replace(
        'launch("stuck")',
        """launch_stuck("{}", {}, [ctypes.c_int(7), last])""".format(*dumped_launch()),
    )
    edited(LOAD, bases=[(3 << 30) - (6 << 20) - 0x400] * 32).save("core")
    said = track(script, "--kernel-faults", status=-signal.SIGABRT)
    assert "6.0 MiB before the start of argument 2's memory, an allocation of 8.0 MiB" in said, said


@test("standin")
def a_dump_names_the_kernel_in_a_graph():
    symbol, blocks = dumped_launch()
    graph = f"""stream = begin_capture()
names = b"other", b"{symbol}"
for name in names: cuda.cuLaunchKernel(name, {blocks}, 1, 1, 64, 1, 1, 0, c_uint64(stream))
replay(instantiate(end_capture(stream)), "stuck")"""
    edited(LOAD).save("core")
    track(
        DUMP_AND_ABORT.replace('launch("stuck")', graph), "--kernel-faults", status=-signal.SIGABRT
    )
    (replayed,) = report("log.jsonl")["runs"][0]["causes"][0]["launches"]
    (kernel,) = replayed["kernels"]
    assert (own_lines(replayed), own_lines(kernel)) == ([8], [7]) and kernel["kernel"] in symbol
