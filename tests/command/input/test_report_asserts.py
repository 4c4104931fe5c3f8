"""cudalog report: what PyTorch's common asserts mean. The conditions are those of 2.11."""

from harness import cudalog, report, test

TORCH = "/pytorch/aten/src/ATen/native/cuda/Loss.cu"
LABEL = "t >= 0 && t < n_classes"


def printed(condition, file=TORCH):
    return "".join(
        f"{file}:9: work: block: [0,0,0], thread: [{thread},0,0] Assertion `{condition}` failed.\n"
        for thread in range(3)
    )


def cause_of(text):
    (cause,) = report(input=text)["runs"][0]["causes"]
    return cause


@test("none")
def each_has_its_meaning_and_its_own_next_step():
    for condition, meaning, step in (
        (LABEL, "A label", "number of classes"),
        ("cur_target >= 0 && cur_target < n_classes", "A label", "number of classes"),
        ("input_val >= zero && input_val <= one", "An input", "NaN"),
        ("target_val >= zero && target_val <= one", "A target", "targets"),
        ("probability tensor contains either `inf`, `nan` or element < 0", "to sample", "logits"),
        ("srcIndex < srcSelectDimSize", "token id", "embedding"),
        ('ind >=0 && "vectorized gather kernel index out of bounds"', "token id", "embedding"),
        ('-sizes[i] <= index && index < sizes[i] && "index out of bounds"', "tensor", "dimension"),
    ):
        cause = cause_of(printed(condition))
        assert meaning in cause["assertion"]["meaning"] and step in cause["hint"], cause
        assert "--track" in cause["hint"] and "stderr" not in cause["hint"]


@test("none")
def the_message_is_quoted_once():
    said = cudalog("report", input=printed(LABEL)).stdout
    assert said.count(LABEL) == 1 and len(said.splitlines()) <= 8
    assert said.startswith(
        f"A label is out of range for the loss\n"
        f"   The assert `{LABEL}` failed in work, at Loss.cu:9\n"
    )


@test("none")
def only_pytorchs_own_are_given_a_meaning():
    for file in ("/src/my_loss.cu", "/src/THATen/loss.cu"):
        assert "meaning" not in cause_of(printed(LABEL, file))["assertion"]
    assert "meaning" not in cause_of(printed("size > 0"))["assertion"]
    for file in ("C:\\b\\aten\\src\\ATen\\native\\cuda\\Loss.cu", "/tmp/torchinductor_me/ab/c.py"):
        assert "meaning" in cause_of(printed("index out of bounds: 0 <= tmp4", file))["assertion"]
