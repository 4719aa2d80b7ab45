import platform
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from onboard_bench import SHIPPED
from random_controllers import random_controller, random_stream, seeds
from simple_controllers import cruiser

from hardware.onboard.c_export import to_c
from khepera.controller import Origin
from khepera.khc import load_controller
from khepera.models import KHEPERA2, MODELS
from khepera.network import Runner, pruned

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")

STRICT = "-std=c99 -pedantic -Wall -Wextra -Wdouble-promotion -Werror -O0"
FUSED = "-O2 -march=native -ffp-contract=fast"
X87 = "-O2 -mfpmath=387 -fexcess-precision=fast"
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="these flags are for x86")

MAIN = """
#include <stdio.h>
int main(void) {
    khepera_state state;
    khepera_readings readings;
    khepera_reset(&state);
    while (fread(&readings, sizeof readings, 1, stdin)) {
        khepera_speeds speeds = khepera_step(&state, &readings);
        float wheels[2];
        wheels[0] = (float)speeds.left, wheels[1] = (float)speeds.right;
        fwrite(wheels, sizeof wheels, 1, stdout);
        fwrite(state.values, sizeof(float), KHEPERA_INPUTS + KHEPERA_NODES, stdout);
    }
    return 0;
}
"""


def same_as_host(controller, source, flags, folder, seed=0, steps=500):
    """Whether both wheel speeds and every value are equal at every step."""
    (folder / "c.c").write_text(source + MAIN)
    subprocess.run(["gcc", *flags.split(), "c.c", "-o", "c"], cwd=folder, check=True)
    stream = list(random_stream(seed, steps, controller.model))
    given = np.array([sum(readings.values(), ()) for readings in stream], np.intc).tobytes()
    printed = subprocess.run([folder / "c"], input=given, capture_output=True, check=True).stdout
    whole, small = Runner(controller), Runner(pruned(controller))
    expected = []
    for readings in stream:
        small.step(readings)
        expected += [*whole.step(readings), *small.activity.tolist()]
    return np.frombuffer(printed, np.float32).tolist() == expected


@pytest.mark.parametrize(
    "flags",
    [
        STRICT,
        pytest.param(FUSED, marks=on_x86),
        pytest.param(X87, marks=on_x86),
        pytest.param("-Ofast -march=native -mrecip=all", marks=on_x86),
    ],
)
@settings(max_examples=10)
@given(seed=seeds, model=st.sampled_from(list(MODELS.values())))
def test_it_gives_the_hosts_wheel_speeds_whatever_the_flags(flags, tmp_path_factory, seed, model):
    controller = random_controller(seed + len(flags), model)
    assert same_as_host(controller, to_c(controller), flags, tmp_path_factory.mktemp("c"), seed)


@pytest.mark.parametrize("name", SHIPPED)
def test_a_shipped_controller_gives_them_too(name, tmp_path):
    controller = load_controller(name)
    assert same_as_host(controller, to_c(controller), STRICT, tmp_path, steps=2000)


@on_x86
def test_those_flags_do_spoil_unguarded_arithmetic(tmp_path):
    controller = random_controller(2, KHEPERA2)
    assert not same_as_host(controller, to_c(controller).replace("volatile ", ""), X87, tmp_path)


def test_a_controller_with_no_inputs_compiles(tmp_path):
    controller = cruiser(senses=())
    assert same_as_host(controller, to_c(controller), STRICT, tmp_path, steps=3)


@given(st.text() | st.lists(st.sampled_from(["*", "/", "??", "\\", "\n", "$left"])).map("".join))
def test_text_in_the_origin_stays_on_one_line_of_a_comment(text):
    origin = Origin(task=text, conditions=text, algorithm=text, network=text)
    source, plain = (to_c(replace(cruiser(), origin=each)) for each in (origin, Origin()))
    for line, usual in zip(source.splitlines(), plain.splitlines(), strict=True):
        assert line == usual or re.fullmatch(r" \* For: a khepera2, task [\w .-]+", line, re.ASCII)


def test_it_needs_no_library_and_serves_as_its_own_header(tmp_path):
    (tmp_path / "c.c").write_text(to_c(random_controller(2)))
    (tmp_path / "user.c").write_text(f'#define KHEPERA_DECLARATIONS_ONLY\n#include "c.c"{MAIN}')
    subprocess.run(["gcc", "-ffreestanding", "-c", "c.c"], cwd=tmp_path, check=True)
    subprocess.run(["gcc", "user.c", "c.o"], cwd=tmp_path, check=True)
    needs = subprocess.check_output(["nm", "-u", "c.o"], cwd=tmp_path, text=True).split()
    assert not [name for name in needs if name != "U" and not name.startswith("_")]
