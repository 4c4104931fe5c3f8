"""Files that are not whole GPU core dumps: each gets a message that names what is wrong."""

from pathlib import Path

import dump_editor as editor
from harness import built, cudalog, test, with_crashing_libdw

GATHER = editor.recorded("gather")


def answer(data):
    Path("dump").write_bytes(data)
    done = cudalog("report", "dump", status=None)
    assert done.returncode >= 0, "it crashed"
    return done


@test("standin")
def cut_short():
    for length in (4, 63, 64, 1000, len(GATHER) // 2):
        done = answer(GATHER[:length])
        assert "cut short" in done.stderr
        assert done.returncode != 0


@test("standin")
def cut_within_its_list_of_sections():
    done = answer(GATHER[:-100])  # that loses only the strings
    assert "cut short" in done.stderr
    assert "faults.cu:23" in done.stdout


@test("standin")
def a_damaged_table_loses_only_what_it_held():
    dump = editor.Dump("gather")
    dump.first(editor.WARPS).row_size = 7
    done = answer(Path(dump.save("saved")).read_bytes())
    assert "damaged" in done.stderr
    assert "faults.cu:23" in done.stdout


@test("standin")
def a_cpu_core():
    x86_64 = (62).to_bytes(2, "little")
    assert "CPU core dump" in answer(GATHER[:18] + x86_64 + GATHER[20:]).stderr


@test("standin")
def a_program():
    assert "a program" in answer(built("cudalog").read_bytes()).stderr


@test("standin")
def compressed():
    done = answer((editor.DUMPS / "gather.core.xz").read_bytes())
    assert "compressed with xz: unpack it first" in done.stderr


@test("standin")
def taken_with_no_fault():
    dump = editor.Dump("trap")
    dump.first(editor.WARPS).set(0, 20, "I", 0)  # it is at no breakpoint
    done = answer(Path(dump.save("saved")).read_bytes())
    assert "shows no fault" in done.stderr
    assert "give_up" not in done.stdout


@test("standin")
def its_text_stays_text():
    hostile = GATHER.replace(b"gather_rows", b"\x1b[2J\n\xff_rows").replace(b"H200", b"\x1b[1m")
    done = answer(hostile.replace(b"faults.cu", b"\x1b]0;x\x07.cu"))
    assert "\x1b" not in done.stdout
    assert done.stdout.count("\\x1b") == 3


@test("standin")
def a_damaged_line_table_costs_only_the_line():
    data = bytearray(editor.recorded("graph"))
    data[6879] = 3  # DW_LNE_set_address becomes DW_LNE_define_file, which crashes some libdw
    done = answer(data)
    assert (done.returncode, "Kernel scatter_rows" in done.stdout) == (0, True)


@test("standin")
def a_crash_in_libdw_costs_only_the_line():
    done = cudalog("report", editor.Dump("gather").save("dump"), env=with_crashing_libdw())
    assert "dump: its line tables are damaged, and are left out" in done.stderr
    assert "Kernel gather_rows" in done.stdout
    assert "faults.cu" not in done.stdout
