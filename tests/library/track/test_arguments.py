"""What the guilty kernel was given, and the kernels of graphs."""

from harness import read, report, test
from tracked_runs import WITHOUT_FRONT, logged, own_lines, track

TYPES = "\nfrom ctypes import *"
# fault(float const*, float*, float*, int, float, Big, Tag, unsigned short, bool, long)
MANGLED = "_Z5faultPKfPfS1_if3Big3Tagtbl"
FAULT_AS = 'cuda.standin_launch_unseen(b"fault", c_uint64(0))'


def launches(log="log.jsonl"):
    return report(log)["runs"][0]["causes"][0]["launches"]


def steps(argument):
    return [(step["was"], *own_lines(step)[:1]) for step in argument["allocation"]["pointer"]]


def summary(script, *flags, **options):
    return " ".join(track(TYPES + script, "--quiet", *flags, **options).split())


@test("standin")
def each_pointer_is_told_by_what_it_points_into():
    script = """
live = allocate(4 * MB)
gone = allocate(MB)
cuda.cuMemFree_v2(gone)
host = create_string_buffer(1 << 22)
given = c_uint64(live.value + 512), gone, c_void_p(addressof(host)), c_int(-1), c_uint64(3420)
launch("fine", given=[c_uint64(7)])
launch("fault", given=(*given, (c_uint64 * 3)(gone.value), c_float(0.5)))
cuda.cuMemFree_v2(live)
wait()"""
    for through in ((), ("--", *WITHOUT_FRONT)):
        said = summary(script, "--file=log.txt", *through)
        assert (
            "given (512 bytes into 4.0 MiB made at job.py:3, freed memory, host memory, -1, 3420,"
            " {...}, 0x3f000000) argument 2 points into an allocation of 1.0 MiB that had gone,"
            " made at <module> (job.py:4)"
        ) in said, said
        (launch,) = launches()
        first, second, third = launch["arguments"][:3]
        assert (first["offset"], steps(first)) == (512, [("allocated", 3)])
        assert steps(second) == [("allocated", 4), ("freed", 5)]
        assert third["host"] and launch["given_freed_memory"]
    assert "| Argument 3 is host memory |" in read("log.txt")
    from_text = launches("log.txt")[0]["arguments"]
    assert [each.get("value") for each in from_text[3:]] == ["-1", "3420", None, "0x3f000000"]
    assert from_text[2]["host"] and steps(from_text[1]) == steps(second)


@test("standin")
def a_mangled_name_gives_the_types():
    said = summary(f"""
given = allocate(MB), c_uint64(0), c_uint64(64), c_int(-3), c_float(0.5), (c_uint64 * 2)()
given += c_char(99), c_ushort(65535), c_bool(True), c_long(-1 << 50)
hold = CFUNCTYPE(None)(lambda: {FAULT_AS})
c_void_p.in_dll(cuda, "standin_inside_launch").value = cast(hold, c_void_p).value
launch("{MANGLED}", given=given)
wait()""")
    numbers = f"-3, 0.5, {{...}}, {{...}}, 65535, true, {-1 << 50}"
    assert f"given (1.0 MiB made at job.py:3, null, 0x40, {numbers})" in said, said
    assert [each["type"] for each in launches()[0]["arguments"][:2]] == ["float const*", "float*"]


@test("standin")
def arguments_in_one_buffer_are_read_as_far_as_it_goes():
    said = summary("""
cuda.standin_declare(b"fault", b"4 24 8 4")
buffer, size = (c_uint64 * 6)(5, 0, 0, 0, 6, 7), c_size_t(40)
extra = (c_uint64 * 5)(1, addressof(buffer), 2, addressof(size), 0)
cuda.cuLaunchKernel(b"fault", 1, 1, 1, 1, 1, 1, 0, None, None, extra)
wait()""")
    assert "given (5, {...}, 6)" in said, said


@test("standin")
def only_the_first_32_are_kept_and_a_call_without_them_is_harmless():
    summary("""
cuda.standin_declare(b"fine", b"8 8")
cuda.cuLaunchKernel(b"fine", 1, 1, 1, 1, 1, 1, 0, None, None, None)
launch("fault", given=[c_int(n) for n in range(40)])
wait()""")
    assert [each["value"] for each in launches()[0]["arguments"]] == list(map(str, range(32)))


@test("standin")
def an_address_that_was_used_again_is_not_called_freed():
    said = summary("""
first = allocate(MB)
cuda.cuMemFree_v2(first)
assert allocate(MB, "cuMemHostAlloc").value == first.value
launch("fault", given=[first])
wait()""")
    assert "given (1.0 MiB made at job.py:5)" in said and "gone" not in said, said


@test("standin")
def of_several_streams_the_one_with_freed_memory_stands_out():
    said = summary("""
live, gone = allocate(MB), allocate(MB)
cuda.cuMemFree_v2(gone)
launch("stuck", new_stream(), [live])
launch("fault", new_stream(), [c_int(1), gone])
wait()""")
    stuck, fault = launches()
    assert "arguments" not in stuck and fault["given_freed_memory"]
    assert "argument 2 points into an allocation of 1.0 MiB that had gone" in said


@test("standin")
def before_13_2_counting_parameters_logs_once_but_never_into_the_users_file():
    script = """
heard = CFUNCTYPE(None, *[c_void_p] * 4)(lambda *_: print("heard", file=sys.stderr))
cuda.cuLogsRegisterCallback(heard, None, byref(c_uint64()))
for _ in range(3): launch("fault", given=[c_int(5)])
print("done", file=sys.stderr)
wait()
os._exit(0)"""
    old = {"STANDIN_BEFORE_13_2": 1}
    said = summary(script, env=old)
    assert said.startswith("heard done") and "given (5)" in said and logged("role")[0] == "primary"
    said = summary(script, env={**old, "CUDA_LOG_FILE": "driver.log"})
    assert said.startswith("done") and "given (" not in said


CAPTURE = """
kept, weight = allocate(MB), allocate(2 * MB)
stream = begin_capture()
launch("before", stream, [kept])
launch("gather", stream, [kept, weight])
launch("after", stream, [kept, c_int(3)])
graph = end_capture(stream)
instance = instantiate(graph)
replay(instance, "fine")
"""
LOSE = "cuda.cuMemFree_v2(weight)\n"
REPLAY = "replay(instance); wait()"


def suspects_in_graph(log="log.jsonl"):
    (graph,) = launches(log)
    return [(kernel["kernel"], *own_lines(kernel)[:1]) for kernel in graph.get("kernels", ())]


@test("standin")
def a_graphs_kernel_whose_memory_has_gone_is_listed():
    for through in ((), ("--", *WITHOUT_FRONT)):
        said = summary(CAPTURE + LOSE + REPLAY, "--file=log.txt", *through)
        assert suspects_in_graph() == [("gather", 6)] == suspects_in_graph("log.txt")
        assert steps(launches()[0]["kernels"][0]["arguments"][1]) == [
            ("allocated", 3),
            ("freed", 11),
        ]
        assert "A replayed graph used an illegal address" in said
        assert "kernel gather, captured at <module> (job.py:6)" in said, said
    summary(CAPTURE + REPLAY)
    assert suspects_in_graph() == []
    summary(CAPTURE + "replay(instance)\n" + LOSE + "wait()")
    assert suspects_in_graph() == []


@test("standin")
def an_update_replaces_what_a_graph_was_given():
    node = "cast(graph, POINTER(c_void_p))[7]"  # the second, behind the name and two counts
    again = """stream = begin_capture()
launch("gather", stream, [kept, {}])
cuda.cuGraphExecUpdate_v2(instance, end_capture(stream), None)
"""
    one = f"cuda.cuGraphExecKernelNodeSetParams_v2(instance, c_void_p({node}), {{}})\n"
    for change, expected in (
        (again.format("kept"), []),
        (again.format("weight"), [("gather", 12)]),
        (one.format('kernel_call("gather", kept, kept)'), []),
        (one.format('kernel_call("gather", weight, kept)'), [("gather", 6)]),
        (again.format("weight") + one.format('kernel_call("gather", kept, kept)'), []),
        (f"cuda.cuGraphNodeSetEnabled(instance, c_void_p({node}), 0)\n", []),
    ):
        summary(CAPTURE + change + LOSE + REPLAY)
        assert suspects_in_graph() == expected, change


@test("standin")
def a_graph_that_is_built_has_its_lines_and_its_childrens_kernels():
    summary(
        """
weight, node = allocate(MB), c_void_p()
inner, outer = end_capture(begin_capture()), end_capture(begin_capture())
cuda.cuGraphAddKernelNode_v2(byref(node), inner, None, c_size_t(0), kernel_call("deep", weight))
cuda.cuGraphAddChildGraphNode(byref(node), outer, None, c_size_t(0), inner)
instance = instantiate(outer)
"""
        + LOSE
        + REPLAY
    )
    assert suspects_in_graph() == [("deep", 5)]


@test("standin")
def a_graph_with_a_conditional_node_has_no_kernel_named():
    for more, expected in (("", [("gather", 4)]), ("cuda.standin_add_conditional_node(graph)", [])):
        summary(
            f"""
weight, stream = allocate(MB), begin_capture()
launch("gather", stream, [weight, weight])
graph = end_capture(stream)
{more}
instance = instantiate(graph)
"""
            + LOSE
            + REPLAY
        )
        assert suspects_in_graph() == expected, more


@test("standin")
def memory_that_a_graph_makes_itself_has_not_gone():
    summary(
        """
stream = begin_capture()
scratch = allocate(MB, "cuMemAllocAsync", c_uint64(stream))
launch("use", stream, [scratch])
cuda.cuMemFree_v2(scratch)
instance = instantiate(end_capture(stream))
"""
        + REPLAY
    )
    assert suspects_in_graph() == []


@test("standin")
def the_file_of_pytorchs_lambda_tells_its_kernel():
    script = """
launch_stuck("_ZN2at6native24index_elementwise_kernelILi128EEEvl", 1); launch("fault", new_stream())
fail_assert("operator()", "/pytorch/aten/src/ATen/native/cuda/{}.cu")"""
    for file, count in (("IndexKernel", 1), ("ScatterGatherKernel", 2), ("Loss", 2)):
        summary(script.format(file), status=1)
        assert len(launches()) == count
        assert launches()[0]["kernel"].startswith("index_elementwise_kernel")


@test("standin")
def an_assert_narrows_a_span():
    span = """
ctypes.c_int.in_dll(cuda, "standin_news").value = 1  # after a late poll
launch("fault", given=[c_int(1)])
for _ in range(40): launch("behind")
launch("{}", given=[c_int(2)])
fail_assert("fault")"""
    assert "Kernel fault failed an assert" in summary(span.format("last"), status=1)
    said = summary(span.format("fault"), status=1)
    assert "the assert leaves these lines" in said and "Kernel fault" not in said
    assert sorted(own_lines(each)[0] for each in launches()) == [4, 6], said


@test("standin")
def an_assert_names_its_kernel_in_a_graph_or_among_streams():
    said = summary(
        CAPTURE + 'replay(instance); fail_assert("void ns::after(float*, int)")', status=1
    )
    assert suspects_in_graph() == [("after", 7)]
    assert "Kernel after failed an assert" in said and "given (1.0 MiB made at job.py:3, 3)" in said
    said = summary(CAPTURE + 'replay(instance); fail_assert("operator()")', status=1)
    assert suspects_in_graph() == [] and "A replayed graph failed an assert" in said
    streams = """
launch("stuck", new_stream(), [c_int(1)]); launch("fault", new_stream(), [c_int(2)])
fail_assert("{}")"""
    assert "given (2)" in summary(streams.format("fault"), status=1)
    assert [each["kernel"] for each in launches()] == ["fault"]
    summary(streams.format("default"), status=1)
    assert [each["kernel"] for each in launches()] == ["stuck", "fault"]
