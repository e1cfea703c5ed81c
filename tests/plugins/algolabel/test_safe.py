import os
import shutil
from pathlib import Path

import numpy as np
import pytest

import harness
from harness_plugins.models.algolabel import assembly, compiler, safe

from . import problems

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="there is no g++")
ASSEMBLY = """\t.type\t_Z3addi, @function
_Z3addi:
.L2:
\tmovl\t$1000000007, -20(%rbp)
\tleaq\t4+table(%rip), %rax
\taddq\t$16, %r12
\tjne\t.L2
\tcall\t_Z3addi
\tcall\t_ZNSt6vectorIiSaIiEE9push_backERKi@PLT
\tcall\tputs@PLT
\t.size\t_Z3addi, .-_Z3addi
\t.type\t_ZNSt6vectorIiSaIiEEC2Ev, @function
\tret
\t.size\t_ZNSt6vectorIiSaIiEEC2Ev, .-_ZNSt6vectorIiSaIiEEC2Ev
"""


def test_instructions_lose_their_addresses_and_library_functions_are_left_out():
    (words,) = (text.split() for text in assembly.functions(ASSEMBLY).values())
    assert words == [
        *("movl:$IMM,(%rbp)", "leaq:+MEM(%rip),%rax", "addq:$16,%r12", "jne:MEM"),
        *("call:own", "call:vector.push_back", "call:puts"),
    ]


@needs_compiler
def test_a_source_is_only_compiled_and_reads_no_file(monkeypatch):
    secret, ran, pipe = (Path(name).resolve() for name in ("secret.h", "ran", "pipe"))
    secret.write_text("int leaked() { return 1; }")
    os.mkfifo(pipe)
    directives = ["#include", "  # include", "#/**/include", "%:include", "#inc\\\nlude", "#import"]
    sources = [f'{directive} "{secret}"\nint main() {{}}' for directive in directives]
    sources += [f'#include "{pipe}"\nint main() {{ fopen("{ran}", "w"); }}']
    found = safe.compiled(sources, safe.LEVEL, harness.Context(""))
    assert [list(functions) for functions in found] == [["main"]] * len(sources)
    assert not ran.exists()


@needs_compiler
def test_newer_code_compiles_and_a_fault_or_a_limit_gives_no_function(monkeypatch):
    monkeypatch.setattr(compiler, "CPU_SECONDS", 2)
    macros = "".join(f"#define A{n + 1} A{n} A{n} A{n} A{n}\n" for n in range(30))
    sources = [
        "int main() { std::optional<int> x; try { return std::gcd(4, 6); } catch (...) {} }",
        "int main() { nonsense; }",
        f"#define A0 ;\n{macros}A30",
        "",
        "#include <cstdio> /* for puts,\n and so on */\n#include <conio.h>\nint y1; int main() {}",
    ]
    found = safe.compiled(sources, safe.LEVEL, harness.Context(""))
    assert [list(functions) for functions in found] == [["main"], [], [], [], ["main"]]


@needs_compiler
def test_a_source_is_compiled_once_whatever_the_package_is(cold_cache, monkeypatch):
    sources = [problems.solution([0], 1), "broken"]
    first = compiler.assemble(sources, safe.LEVEL, harness.Context("", scopes={"package": "1"}))
    monkeypatch.delattr(compiler, "_limited")
    later = harness.Context("", scopes={"package": "2"})
    assert compiler.assemble(sources, safe.LEVEL, later) == first and "gcd1" in first[0]
    assert [compiler.uncompiled(sources, level, later) for level in ("-O1", "-O0")] == [0, 2]


def test_a_compiler_that_the_system_kills_is_no_failure_to_compile():
    command = ["sh", "-c", "echo 'g++: fatal error: Killed signal terminated cc1plus' >&2; exit 1"]
    with pytest.raises(harness.HarnessError, match="Killed signal"):
        compiler._limited(command, "")


def test_a_missing_compiler_is_a_clear_error_unless_the_data_has_vectors(
    cli, with_data, monkeypatch, tmp_path
):
    compiler.version.cache_clear()
    monkeypatch.setenv("PATH", str(tmp_path))
    command = "train", "--task=algolabel-code", "--model=safe", "--set=safe.epochs=1"
    with_data(problems.stand_in())
    refused = cli(*command)
    assert refused.status == 2 and "there is no g++ on the PATH" in refused.err
    with_data(problems.official())
    assert cli(*command).status == 0


@needs_compiler
def test_without_vectors_it_pretrains_and_a_warm_cache_changes_nothing(cli, with_data, cold_cache):
    records = problems.stand_in(24)
    for problem in records[::3]:
        problem["solutions"].append({"code": f"int main( {problem['index']}"})
    with_data(records)
    command = (
        "train",
        "--task=algolabel-code",
        "--model=algocode",
        "--set=algocode.epochs=20",
        "--json",
    )
    cold, warm = cli(*command), cli(*command)
    assert "Pre-training SAFE" in cold.err and "Pre-training" not in warm.err
    assert cold.json() == warm.json()


@needs_compiler
def test_the_encoder_finds_the_twin_of_a_function_that_it_has_not_seen(real_data):
    from tests.learners import examples

    train, test, context = examples("algolabel-code")
    encoder = safe.Safe(train.inputs.take(np.arange(80)), context)
    first, second = map(encoder.embed, safe.twins(test.inputs["code"][:30], context))
    found = (first @ second.T).argmax(axis=1) == np.arange(len(first))
    assert len(first) > 50 and found.mean() > 10 / len(first)
