"""The pytest plugin, in sessions of their own."""

import pytest
from driver import SENTENCE

TESTS = """
    import pytest
    from driver import SENTENCE, fail, on_a_thread

    def test_swallows():
        fail()

    def test_swallows_on_a_thread():
        on_a_thread(fail)

    def test_healthy():
        pass

    def test_fails():
        fail()
        assert False

    @pytest.mark.allow_cuda_errors
    def test_allowed():
        fail()

    @pytest.mark.xfail
    def test_known_to_fail():
        fail()
        assert False

    @pytest.mark.parametrize("times", [2, 0, 1])
    def test_asks(cuda_incidents, times):
        fail(times)
        assert [incident.text for incident in cuda_incidents] == [SENTENCE] * times
"""


@pytest.fixture
def session(pytester):
    def run(code, *options):
        pytester.makepyfile(code)
        return pytester.runpytest_subprocess("-p", "cudalog.pytest_plugin", *options)

    return run


def test_it_is_inert_unless_asked(session):
    code = "def test_maps(): assert 'libcudalog' not in open('/proc/self/maps').read()"
    session(code).assert_outcomes(passed=1)
    result = session(TESTS)
    result.assert_outcomes(passed=7, failed=1, xfailed=1)
    assert SENTENCE not in result.stdout.str()


def test_the_option_reports_and_fails(session):
    result = session(TESTS, "--cuda-errors", "--strict-markers")
    result.assert_outcomes(passed=5, failed=3, xfailed=1)
    result.stdout.fnmatch_lines(
        [
            "*_ test_swallows _*",
            "A CUDA call failed, and the test went on:",
            f"{SENTENCE}*",
            "    at *driver.py:* in fail",
            "*_ test_fails _*",
            "*- CUDA incidents -*",
            f"{SENTENCE}*",
        ]
    )


def test_it_leaves_the_programs_own_registration_alone(session):
    code = """
        import cudalog
        from driver import fail

        def test_both(cuda_incidents, caplog):
            cudalog.register(view="messages")
            fail()
            cudalog.unregister()
            fail()
            assert (len(caplog.records), len(cuda_incidents)) == (2, 2)
    """
    session(code, "--cuda-errors").assert_outcomes(passed=1)
