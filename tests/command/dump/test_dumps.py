"""cudalog report on real GPU core dumps, and on others that are made from them."""

import gzip
import json
import shutil
import struct
from dataclasses import replace
from pathlib import Path

import dump_editor as editor
from harness import built, cudalog, report, run, test

FAULTS = "/app/faults.cu"
SCATTER = "scatter_rows(float*, unsigned long)"
PUT = [("put(float*, unsigned long)", 9), (SCATTER, 12)]
DESCEND = "descend(int volatile*, int)"
FIRST_WARP = {"first": [0, 0, 0], "last": [31, 0, 0], "count": 32, "exact": False}
SECOND_WARP = {"first": [32, 0, 0], "last": [63, 0, 0], "count": 32, "exact": False}


def unpack(name, path=None):
    Path(path or name).write_bytes(editor.recorded(name))
    return path or name


def causes(*paths):
    return [cause for run in report(*paths)["runs"] for cause in run["causes"]]


def kernel_of(path):
    (cause,) = causes(path)
    return cause["kernel"]


def only_thread(number):
    return {"first": [number, 0, 0], "last": [number, 0, 0], "count": 1, "exact": True}


def expect(dump, name, fault, frames, block=None, threads=None, file=FAULTS):
    kernel = kernel_of(unpack(dump))
    assert (kernel["name"], kernel["fault"]) == (name, fault)
    assert [(each["function"], each["line"]) for each in kernel["frames"]] == frames
    assert all(each["file"].endswith(file) and each["own"] for each in kernel["frames"])
    assert kernel.get("block") == (None if block is None else [block, 0, 0])
    assert kernel.get("threads") == threads
    assert kernel["device"] == {"index": 0, "name": "NVIDIA H200", "architecture": "sm_90"}
    return kernel


@test("standin")
def gather():
    name = "gather_rows(float*, unsigned long)"
    kernel = expect("gather", name, "illegal address", [(name, 23)], 5, SECOND_WARP)
    assert (kernel["grid_dim"], kernel["block_dim"]) == ([8, 1, 1], [64, 1, 1])
    assert (
        f"Kernel {name} used an illegal address\n"
        f"   at {FAULTS}:23\n"
        "   block (5,0,0), one of threads 32-63; launched as <<<8, 64>>> "
        "on device 0 (NVIDIA H200)\n"
    ) in cudalog("report", "gather").stdout


@test("standin")
def scatter():
    assert "grid_dim" not in expect("scatter", SCATTER, "illegal address", PUT)
    assert (
        f"   at {FAULTS}:9, in put(float*, unsigned long)\n"
        f"   inlined at {FAULTS}:12, in {SCATTER}\n"
        "   block and thread unknown"
    ) in cudalog("report", "scatter").stdout


@test("standin")
def scatter_with_no_lines():
    (cause,) = causes(unpack("scatter-bare"))
    assert cause["kernel"]["frames"] == [{"function": SCATTER, "offset": "0xf0"}]
    text = cudalog("report", "scatter-bare").stdout
    assert "   at offset 0xf0\n" in text
    assert "-lineinfo" in text
    assert "-lineinfo" not in cudalog("report", unpack("scatter")).stdout


@test("standin")
def scatter_built_for_debugging():
    expect("scatter-debug", SCATTER, "illegal address", PUT, 5, SECOND_WARP)


@test("standin")
def graph():
    expect("graph", SCATTER, "illegal address", PUT)


@test("standin")
def unaligned():
    name = "read_unaligned(float4*)"
    expect("unaligned", name, "misaligned address", [(name, 14)], 0, FIRST_WARP)


@test("standin")
def shared():
    name = "shared_overrun(float*, int)"
    expect("shared", name, "out of range in shared or local memory", [(name, 17)], 0, FIRST_WARP)


@test("standin")
def stack():
    name = "recurse(int*, int)"
    expect("stack", name, "stack overflow", [(DESCEND, 18)] * 5 + [(name, 19)], 0, only_thread(0))
    assert f"{DESCEND}, 4 times\n   called from {FAULTS}:19" in cudalog("report", "stack").stdout


@test("standin")
def failed_assert():
    expect("assert", "check_label(int)", "assert", [("check_label(int)", 15)], 0, only_thread(3))
    assert "block (0,0,0), thread 3;" in cudalog("report", "assert").stdout


@test("standin")
def trap():
    expect("trap", "give_up()", "trap", [("give_up()", 16)], 2, FIRST_WARP)


@test("standin")
def triton():
    expect("triton", "overrun", "illegal address", [("overrun", 49)], file="/faults.py")


@test("standin")
def each_kind_has_its_own_hint():
    names = ["gather", "unaligned", "shared", "stack", "assert", "trap"]
    illegal_instruction, from_a_newer_driver = 4, 99
    for exception in (illegal_instruction, from_a_newer_driver):
        dump = editor.Dump("scatter")
        dump.first(editor.SMS).set(129, 8, "I", exception)  # the SM that faulted
        dump.save(f"exception-{exception}")
    found = causes(*map(unpack, names), "exception-4", "exception-99")
    assert len({cause["hint"] for cause in found}) == 8
    unknown = kernel_of("exception-99")
    assert (unknown["fault"], unknown["exception"], unknown["name"]) == ("unknown", 99, SCATTER)


@test("standin")
def the_source_is_shown_unless_it_has_changed():
    shutil.copy(editor.DUMPS / "faults.cu", ".")
    assert "      | p[i] = 2 * p[blockIdx.x == 5 &&" in cudalog("report", unpack("gather")).stdout
    Path("faults.cu").write_text("\n" + Path("faults.cu").read_text())
    assert "source" not in kernel_of("gather")["frames"][0]


@test("standin")
def one_fault_in_many_processes_is_one_cause():
    names = {
        "core.node1.example.org.41": ("node1.example.org", 41),
        "core_1798199976_gpu_node_42.nvcudmp": ("gpu_node", 42),
        "cuda_coredump_node-3.43.1798199976": ("node-3", 43),
        "cuda_coredump_node.lan.44": ("node.lan", 44),
        "node-5/core.cuda.1798199976.45": ("node-5", 45),
        "core.node6.46.gz": ("node6", 46),
    }
    Path("node-5").mkdir()
    for name, process in names.items():
        (cause,) = causes(unpack("scatter", name))
        assert (cause["first"]["host"], cause["first"]["pid"]) == process
    (cause,) = causes(*names, unpack("graph"))
    assert cause["processes"] == 7
    assert len(causes(*names, unpack("gather"))) == 2


@test("standin")
def sglangs_name_has_no_host_without_its_folder():
    (cause,) = causes(unpack("scatter", "core.cuda.1798199976.45"))
    assert "host" not in cause["first"]


@test("standin")
def a_dump_may_be_gzipped_or_piped():
    Path("packed").write_bytes(gzip.compress(editor.recorded("gather")))
    expected = kernel_of(unpack("gather"))
    assert kernel_of("packed") == expected
    piped = run("sh", "-c", 'cat gather | "$0" report --json', built("cudalog")).stdout
    assert json.loads(piped)["runs"][0]["causes"][0]["kernel"] == expected


@test("standin")
def one_fault_on_every_sm_is_one_cause():
    kernel = kernel_of(editor.on_every_sm().save("everyone"))
    assert (kernel["warps"], kernel["sms"], kernel["block"]) == (132, 132, [0, 0, 0])


@test("standin")
def each_device_has_its_own_faults():
    dump = editor.Dump("gather")
    dump.add_device(editor.Dump("unaligned"))
    found = [cause["kernel"] for cause in causes(dump.save("two"))]
    assert {(each["device"]["index"], each["frames"][0]["line"]) for each in found} == {
        (0, 23),
        (1, 14),
    }


@test("standin")
def a_newer_driver_has_longer_rows_and_more_sections():
    dump = editor.Dump("stack")
    for section in dump.sections:
        if section.row_size:
            section.data = b"".join(row + b"\xff" * 24 for row in section.rows())
            section.row_size += 24
    dump.add(editor.Section(0x80000063, data=b"\xff" * 64))
    assert kernel_of(dump.save("newer")) == kernel_of(unpack("stack"))


@test("standin")
def an_older_driver_has_no_faults_in_its_table_of_sms():
    dump = editor.Dump("gather")
    sms = dump.first(editor.SMS)
    sms.data, sms.row_size = b"".join(row[:8] for row in sms.rows()), 8
    assert kernel_of(dump.save("older")) == kernel_of(unpack("gather"))


@test("standin")
def a_full_dump_gives_what_a_light_one_does():
    dump = editor.Dump("gather")
    image = dump.first(editor.IMAGE)
    dump.add(editor.Section(editor.MEMORY, hole=80 << 30))
    dump.add(replace(image))  # so that its offset needs more than 32 bits
    image.data = b""
    assert kernel_of(dump.save("full")) == kernel_of(unpack("gather"))


@test("standin")
def threads_that_have_exited_stay_suspects():
    dump = editor.Dump("unaligned")
    threads = dump.first(editor.THREADS)
    threads.data = b"".join(threads.rows()[5:9])
    assert kernel_of(dump.save("some"))["threads"] == FIRST_WARP


@test("standin")
def a_block_of_two_dimensions():
    dump = editor.Dump("unaligned")
    dump.first(editor.GRIDS).set(0, 72, "6I", 2, 3, 1, 8, 5, 1)  # its blocks, and their threads
    text = cudalog("report", dump.save("plane")).stdout
    assert "one of threads (0,0,0)-(7,3,0); launched as <<<(2,3,1), (8,5,1)>>>" in text


@test("standin")
def a_fault_outside_all_images_names_no_kernel():
    dump = editor.Dump("scatter")
    dump.fault_at([0x1000])
    (cause,) = causes(dump.save("lost"))
    assert cause["text"] == "A kernel used an illegal address"
    assert "name" not in cause["kernel"]
    assert cause["kernel"]["frames"] == []


@test("standin")
def a_call_through_a_bad_pointer():
    """As in a real one: an illegal instruction in no code, and a bare offset to return to."""
    dump, nowhere, illegal_instruction = editor.Dump("stack"), 0x1230, 4
    dump.fault_at([nowhere] * 132, illegal_instruction)
    dump.first(editor.WARPS).set(0, 0, "Q", nowhere)
    dump.first(editor.THREADS).set(0, 0, "Q", nowhere + 16)
    dump.first(editor.THREADS).set(0, 32, "I", illegal_instruction)
    dump.first(editor.CALLERS).data = struct.pack("<QQ8x", 0xA0, 0xA0)
    (cause,) = causes(dump.save("jump"))
    assert cause["text"] == "Kernel recurse(int*, int) jumped to a bad address"
    assert [frame["line"] for frame in cause["kernel"]["frames"]] == [19]


@test("standin")
def pytorchs_kernel_tells_what_its_assert_means():
    for name, is_known in (
        (b"_ZN2at6native38nll_loss_forward_reduce_cuda_kernel_2dEv", True),
        (b"_Z12own_nll_lossv", False),
    ):
        dump = editor.Dump("assert")
        image = dump.first(editor.IMAGE)
        image.data = editor.rename(image.data, b"_Z11check_labeli", name)
        said = cudalog("report", dump.save("core")).stdout
        assert said.startswith("A label is out of range for the loss") == is_known, said
        assert "nll_loss" in said and "The assert `" not in said


@test("standin")
def a_name_too_long_for_the_demangler():
    dump = editor.Dump("scatter-bare")
    image = dump.first(editor.IMAGE)
    name = b"_ZN7cutlass13device_kernelI" + b"i" * 1100 + b"EEvT_"
    image.data = editor.rename(image.data, b"_Z12scatter_rowsPfm", name)
    kernel = kernel_of(dump.save("long"))
    assert (kernel["name"], kernel["symbol"]) == ("cutlass::device_kernel<...>(...)", name.decode())


@test("standin")
def rarer_exceptions_have_their_codes():
    for exception, code, deed in (
        (9, 714, "overflowed its stack"),
        (21, 721, "without freeing its tensor memory"),
        (36, None, "tensor memory accelerator"),
    ):
        dump = editor.Dump("scatter")
        dump.first(editor.SMS).set(129, 8, "I", exception)
        (cause,) = causes(dump.save("rare"))
        assert cause.get("code") == code and deed in cause["text"]


@test("standin")
def a_frameworks_kernel_needs_no_lineinfo():
    """The new name is as long as the old, so that nothing in the dump moves."""
    symbol = b"_Z12scatter_rowsPfm"
    Path("renamed").write_bytes(
        editor.recorded("scatter-bare").replace(symbol, b"_ZN2at7scatterEPfmi")
    )
    (cause,) = causes("renamed")
    assert "at::scatter" in cause["text"] and "-lineinfo" not in cause["hint"]
