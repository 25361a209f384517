"""The language server, as a process, through a real client library."""

import asyncio
import random
import re
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_asyncio
from editing import SERVER, WHOLE, capabilities, started
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.uris import to_fs_path
from samples import BAD, CALL, GOOD, IMPORTS, KERNEL, LAUNCH, MATMUL, NEW_LINE, OLD_LINE, OLD_NAME, RETURN, write

from cases import FIXTURES, all_cases, bad_cases

pytestmark = pytest.mark.asyncio(loop_scope="module")

SETTINGS = '[tool.pallas-lint]\njax-version = "0.12.1"\ndevice = "v5e"\n'
HELPER = "def double(x_ref, o_ref):\n    o_ref[...] = x_ref[...] * 2\n"
CALLER = f"import jax.numpy as jnp\nfrom matmul import matmul\n{CALL[1:]}"
USER = f"{IMPORTS}from ops import double\n\ndef run(x, y):\n    return pl.pallas_call(double, out_shape=[x])(x, y)\n"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def _server(tmp_path_factory):
    async with started(tmp_path_factory.mktemp("root")) as editor:
        yield editor


@pytest_asyncio.fixture(loop_scope="module")
async def editor(_server):
    """One server for all tests, each of which has a project of its own."""
    write("pyproject.toml", SETTINGS)
    yield _server
    for uri in list(_server.texts):
        _server.close(uri)
    assert _server.client.log_messages == _server.client.messages == []


async def test_unsaved_text_gets_a_whole_diagnostic_and_loses_it_when_mended(editor):
    write("k.py", GOOD)
    uri = editor.open("k.py", BAD)
    (found,) = await editor.diagnostics(uri)
    assert (found.code, found.severity, found.source) == ("PAL101", types.DiagnosticSeverity.Error, "pallas-lint")
    assert editor.text_in(uri, found.range) == RETURN
    assert "# PAL101 pipeline-body-returns-value" in Path(to_fs_path(found.code_description.href)).read_text()
    (related,) = found.related_information
    assert editor.text_in(related.location.uri, related.location.range).startswith("pl.pallas_call(kernel")
    editor.replace(uri, "return x_ref", "o_ref[...] = x_ref")
    assert await editor.codes(uri) == []


async def test_closing_clears_and_a_buffer_needs_no_file(editor):
    uri = editor.open("untitled:Untitled-1", BAD)
    assert await editor.codes(uri) == ["PAL101"]
    editor.close(uri)
    assert not (await editor.next_published(uri)).diagnostics


async def test_a_deprecation_is_a_warning(editor):
    case = bad_cases("deprecated-name")[0]
    write("pyproject.toml", SETTINGS.replace("0.12.1", case.jax))
    found = await editor.diagnostics(editor.open("k.py", case.source))
    assert {each.severity for each in found} == {types.DiagnosticSeverity.Warning}


async def _edit_beside_wide_characters(editor):
    text = BAD.replace(RETURN, f"s = 'é\u2028😀'; {RETURN}").replace("\n\n\n", "\n\f\n\n").replace("\n", "\r\n")
    uri = editor.open("k.py", "\ufeff" + text)
    editor.replace(uri, "* 2", "* 3")
    (found,) = await editor.diagnostics(uri)
    assert editor.text_in(uri, found.range) == "return x_ref[...] * 3"
    assert "Ref `x_ref`" in await editor.hover(uri, "x_ref[...]")
    fix, _ = await editor.actions(uri)
    assert await editor.outcome(fix) == {uri: editor.texts[uri].replace("return x_ref", "o_ref[...] = x_ref")}


async def test_positions_are_in_utf_16(editor):
    await _edit_beside_wide_characters(editor)


@pytest.mark.integration
@pytest.mark.parametrize("encoding", ["utf-8", "utf-32"])
async def test_positions_are_in_the_encoding_that_the_client_prefers(encoding):
    async with started(".", capabilities(encoding)) as editor:
        assert editor.encoding == encoding
        await _edit_beside_wide_characters(editor)
    assert editor.process.returncode == 0


async def test_quick_fixes_say_which_are_unsafe_and_a_comment_silences(editor):
    uri = editor.open("k.py", BAD + OLD_LINE)
    unsafe, silence = await editor.actions(uri, RETURN, ["quickfix"])
    assert unsafe.title.startswith("Unsafe fix for PAL101: ") and not unsafe.is_preferred
    assert await editor.outcome(unsafe) == {uri: GOOD + OLD_LINE}
    assert await editor.outcome(silence) == {uri: BAD.replace(RETURN, f"{RETURN}  # noqa: PAL101") + OLD_LINE}
    safe, _ = await editor.actions(uri, "params", ["quickfix"])
    assert (safe.title, safe.is_preferred) == ("Fix PAL601: write `pltpu.CompilerParams`", True)
    assert await editor.outcome(safe) == {uri: BAD + NEW_LINE}
    editor.replace(uri, RETURN, f"{RETURN}  # noqa: PAL101")
    assert await editor.codes(uri) == ["PAL601"]


@pytest.mark.parametrize("only", [None, ["source.fixAll"]])
async def test_fix_all_applies_the_safe_fixes_only(editor, only):
    uri = editor.open("k.py", BAD + OLD_LINE + "x = 1\n" + OLD_LINE.rstrip())
    (action,) = await editor.actions(uri, "import jax", only)
    assert await editor.outcome(action) == {uri: BAD + NEW_LINE + "x = 1\n" + NEW_LINE.rstrip()}
    assert await editor.actions(editor.open("other.py", BAD), "import jax", only) == []


async def test_hover_on_a_ref_a_value_and_a_launch(editor):
    uri = editor.open("k.py", MATMUL + CALL)
    assert (await editor.hover(uri, "x_ref[...]")).split("\n")[:7] == [
        "`bf16[256, 512]` Ref `x_ref`",
        "",
        "- dtype: `bfloat16`",
        "- shape: `(ROWS, depth)` = `(256, 512)`",
        "- memory: VMEM",
        "- role: input, from an array of shape `(1024, 512)`",
        "- spec: `pl.BlockSpec((ROWS, depth), lambda i: (i, 0))`, line 22",
    ]
    assert "`(ROWS, depth)` = `(256, 512)`" in await editor.hover(uri, "x, w_ref[")
    assert (await editor.hover(uri, "dot")).startswith("`f32[256, 128]`\n")
    assert (await editor.hover(uri, "top")).startswith("`f32[8, 128]` view of Ref `acc_ref`")
    launch = await editor.hover(uri, "pallas_call")
    assert launch == await editor.hover(uri, "kernel(x_ref")
    assert re.search(r"- grid: `\(4,\)`\n- VMEM: at least [\d.]+ [KM]iB; the limit is 16 MiB", launch)
    assert await editor.hover(uri, "ROWS") is None


async def test_hover_names_the_call_that_gave_the_sizes(editor):
    async def sizes_from(words):
        return re.findall("- sizes from: (.*)", await editor.hover(uri, words))

    uri = editor.open("matmul.py", MATMUL)
    assert await sizes_from("x_ref") == []
    call = CALL.partition("return ")[2].strip()
    editor.replace(uri, ")(x, w)\n", f")(x, w)\n{CALL}")
    assert await sizes_from("x_ref") == await sizes_from("product") == await sizes_from("x, w)")
    assert await sizes_from("x_ref") == [f"`{call}`, line 29"]
    editor.replace(uri, CALL, "# pallas-lint: call matmul(f32[512, 256], f32[256, 128], 256)\n")
    assert await sizes_from("x_ref") == ["`matmul(f32[512, 256], f32[256, 128], 256)`, line 26"]
    editor.replace(uri, "pallas-lint:", "")
    editor.saved_elsewhere(write("train.py", CALLER))
    assert await sizes_from("x_ref") == [f"`{call}`, train.py, line 5"]


async def test_a_caller_that_comes_changes_and_goes_checks_the_kernel_again(editor):
    uri, wrong = editor.open("matmul.py", MATMUL), CALLER.replace("(512, 128)", "(512,)")
    write("matmul.py", MATMUL)
    assert await editor.codes(uri) == []
    editor.saved_elsewhere(path := write("tests/test_matmul.py", wrong.replace("main", "test_it")))
    (found,) = await editor.diagnostics(uri)
    assert "called from tests/test_matmul.py, line 5" in found.message
    caller = editor.open(str(path), CALLER)
    assert await editor.codes(uri) == []
    editor.close(caller)
    assert await editor.codes(uri) == [found.code]
    path.unlink()
    editor.saved_elsewhere(path)
    assert await editor.codes(uri) == []


async def test_hover_on_a_gpu_launch(editor):
    uri = editor.open("k.py", (FIXTURES / "gpu" / "smem-budget-exceeded" / "bad_1.py").read_text())
    assert re.search(r"SMEM: at least .* OVER the limit of 227 KiB", await editor.hover(uri, "plgpu.kernel"))


async def test_users_text_in_a_hover_stays_text(editor):
    awkward = "``[x](http://a) <b>\x1b\u202e"
    uri = editor.open("k.py", MATMUL.replace("lambda i: (i, 0)", f"lambda i, s='{awkward}': (i, 0)", 1))
    (spec,) = re.findall(r"- spec: (.*), line", await editor.hover(uri, "x_ref"))
    assert spec == "``` pl.BlockSpec((ROWS, depth), lambda i, s='``[x](http://a) <b>\\x1b\\u202e': (i, 0)) ```"
    editor.replace(uri, "x_ref, w_ref,", "x_ref, __w__,")
    assert r"\_\_w\_\_" in await editor.hover(uri, "pallas_call")


async def test_hints_follow_parameters_and_assignments_and_gain_numbers_from_a_call(editor):
    uri = editor.open("k.py", MATMUL)
    assert "def kernel(x_ref{: ?[256, depth]}, w_ref{: ?[depth, 128]}," in await editor.hinted(uri)
    editor.replace(uri, ")(x, w)\n", ")(x, w)\n" + CALL)
    assert [line.strip() for line in (await editor.hinted(uri)).split("\n") if "{" in line] == [
        "def kernel(x_ref{: bf16[256, 512]}, w_ref{: bf16[512, 128]}, "
        "o_ref{: bf16[256, 128]}, acc_ref{: f32[256, 128]}):",
        "x{: bf16[256, 512]} = x_ref[...]",
        "product{: f32[256, 128]} = jnp.dot(x, w_ref[...], preferred_element_type=jnp.float32)",
        "top{: f32[8, 128]}, count = acc_ref.at[:8], 2",
    ]


async def test_a_helper_that_gets_several_types_says_so(editor):
    text = MATMUL.replace("x = x_ref[...]", "x, _ = load(x_ref), load(w_ref)") + "def load(ref): return ref[...]" + CALL
    uri = editor.open("k.py", text)
    assert "def load(ref{: bf16[256, 512] | ...})" in await editor.hinted(uri)
    assert "- also: `bf16[512, 128]` Ref `w_ref`" in await editor.hover(uri, "ref): return")


async def test_text_that_does_not_parse_is_met_with_silence_and_keeps_its_hints(editor):
    uri = editor.open("k.py", MATMUL + CALL + OLD_LINE)
    assert await editor.codes(uri) == ["PAL601"]
    edits = [("    x = x_ref[...]\n", "    y = (\n    x = x_ref[...] +\n"), ("import jax\n", "import jax\n\nimport\n")]
    expected = await editor.hinted(uri)
    for old, new in edits:
        editor.replace(uri, old, new)
    expected = (
        expected.replace("    x{", "    y = (\n    x{").replace("x_ref[...]", "x_ref[...] +", 1).replace(*edits[1])
    )
    assert await editor.hinted(uri) == expected
    assert "f32[256, 128]" in await editor.hover(uri, "product")
    assert await editor.actions(uri) == []
    assert editor.published[uri].empty()
    for old, new in edits:
        editor.replace(uri, new, old)
    assert await editor.codes(uri) == ["PAL601"]


async def test_unsaved_text_of_an_imported_file_is_used_until_it_is_closed(editor):
    write("ops.py", HELPER)
    user = editor.open("run.py", USER)
    assert await editor.codes(user) == ["PAL202"]
    await editor.hinted(user)
    refreshes = len(editor.refreshes)
    helper = editor.open("ops.py", HELPER.replace("x_ref,", "x_ref, y_ref,"))
    assert await editor.codes(user) == []
    await editor.hinted(user)
    editor.replace(helper, "* 2", "* (")
    await editor.hinted(user)
    assert editor.published[user].empty() and len(editor.refreshes) > refreshes
    editor.close(helper)
    assert await editor.codes(user) == ["PAL202"]


async def test_a_change_on_disk_checks_the_open_files_again(editor):
    assert [each.method for each in editor.registrations] == [types.WORKSPACE_DID_CHANGE_WATCHED_FILES]
    Path("pyproject.toml").unlink()
    lock = '[[package]]\nname = "jax"\nversion = "{}"\n'
    write("uv.lock", lock.format("0.5.3"))
    user, old = editor.open("run.py", USER), editor.open("old.py", OLD_NAME)
    assert await editor.codes(user) == await editor.codes(old) == []
    editor.saved_elsewhere(write("ops.py", HELPER))
    assert await editor.codes(user) == ["PAL202"]
    editor.saved_elsewhere(write("uv.lock", lock.format("0.12.1")))
    assert await editor.codes(old) == ["PAL601"]
    editor.saved_elsewhere(write("pyproject.toml", '[tool.pallas-lint]\nexclude = ["old.py"]\n'))
    assert await editor.codes(old) == []
    editor.saved_elsewhere(write("pyproject.toml", "[tool.pallas-lint]\nbackend = 1\n"))
    assert await editor.codes(old) == ["PAL004", "PAL601"]
    assert all(each.title.startswith("Silence") for each in await editor.actions(old))


@pytest.mark.integration
async def test_a_client_that_watches_no_files_and_states_nothing_is_served_too():
    async with started(".", types.ClientCapabilities(), [*SERVER, "--jax-version=0.12.1"]) as editor:
        uri = editor.open("run.py", USER + OLD_LINE)
        assert await editor.codes(uri) == ["PAL601"]
        write("ops.py", HELPER)
        assert await editor.codes(uri) == ["PAL202", "PAL601"]
        *_, fix_all = await editor.actions(uri)
        assert fix_all.edit.changes and await editor.outcome(fix_all) == {uri: USER + NEW_LINE}


async def test_a_notebook_is_one_module(editor):
    imports, kernel, launch = editor.open_notebook("n.ipynb", "%pip install x\n" + IMPORTS + OLD_LINE, KERNEL, LAUNCH)
    assert (await editor.codes(imports), await editor.codes(launch)) == (["PAL601"], [])
    (found,) = await editor.diagnostics(kernel)
    assert editor.text_in(kernel, found.range) == RETURN
    assert "line 5 of cell 3" in await editor.hover(kernel, "x_ref")
    fix, _, fix_all = await editor.actions(kernel, RETURN)
    assert await editor.outcome(fix) == {kernel: KERNEL.replace("return", "o_ref[...] =")}
    assert await editor.outcome(fix_all) == {imports: "%pip install x\n" + IMPORTS + NEW_LINE}
    assert [len(await editor.actions(cell, only=["source.fixAll"])) for cell in (imports, kernel)] == [1, 0]

    hinted = await editor.hinted(kernel)
    assert "def body(x_ref{: ?[128, 128]}" in hinted
    editor.replace(imports, "import jax\n", "import (\n")
    assert await editor.hinted(kernel) == hinted and editor.published[imports].empty()
    editor.replace(kernel, "return", "o_ref[...] =")
    assert await editor.codes(kernel) == []

    removal = types.NotebookCellArrayChange(1, 1)
    gone = [types.TextDocumentIdentifier(imports)]
    editor.change_cells(imports, structure=types.NotebookDocumentCellChangeStructure(removal, did_close=gone))
    assert not (await editor.next_published(imports)).diagnostics
    assert "{" not in await editor.hinted(kernel)


# The interpreter never gets past the name `endless`, and fails at a hover and at a file with `fail` in its name.
FAULTY = """
import sys
from pallas_lint.frontends import cli
from pallas_lint.frontends.server import checker, features
from pallas_lint.interpreter.watching import Watch

note, analyse = Watch.note, checker.analyse
def endless(self, node, *rest, **more):
    if getattr(node, "value", "") == "endless":
        open("begun", "w").close()
        while True:
            note(self, node, None, None)
    note(self, node, *rest, **more)
Watch.note, features.hover = endless, None
checker.analyse = lambda text, path, *rest: 1 / 0 if "fail" in path.name else analyse(text, path, *rest)
sys.exit(cli.main(["server"]))
"""


@pytest.mark.integration
async def test_a_newer_edit_cancels_a_check_and_no_fault_ends_the_server():
    async with started(".", command=[sys.executable, "-c", FAULTY]) as editor:
        uri = editor.open("k.py", BAD.replace("* 2", "* endless"))
        while not Path("begun").exists():
            await asyncio.sleep(0.05)
        editor.replace(uri, "endless", "2")
        assert (await editor.next_published(uri)).version == 2

        with pytest.raises(JsonRpcException, match="TypeError"):
            await editor.hover(uri, "x_ref")
        assert await editor.hinted(editor.open("fail.py", BAD)) == BAD
        assert "ZeroDivisionError" in editor.client.log_messages[0].message
        editor.process.stdin.write(b"Content-Length: 1\r\n\r\n{")
        unknown = types.InlayHintParams(types.TextDocumentIdentifier("file:///never/opened.py"), WHOLE)
        assert not await editor.client.text_document_inlay_hint_async(unknown)
        editor.replace(uri, "return x_ref", "o_ref[...] = x_ref")
        assert await editor.codes(uri) == []


@pytest.mark.integration
async def test_it_ends_with_its_input_and_refuses_a_wrong_flag():
    assert subprocess.run(SERVER, input=b"", capture_output=True, timeout=120).returncode == 1
    wrong = subprocess.run([*SERVER, "--backend=abacus"], input="", capture_output=True, text=True)
    assert (wrong.returncode, wrong.stdout, len(wrong.stderr.splitlines())) == (2, "", 1)


@pytest.mark.integration
async def test_it_agrees_with_the_command_as_one_fixture_is_edited_into_another(editor, findings):
    uri = editor.open("k.py", "")
    for case in random.Random(1).sample(all_cases(), 150):
        settings = case.settings()
        table = f'backend = "{settings.backend}"\njax-version = "{case.jax}"\nstrict = {str(settings.strict).lower()}'
        write("pyproject.toml", f"[tool.pallas-lint]\n{table}\n")
        for text in (case.text, f"\n\n{case.text}"):
            editor.replace(uri, editor.texts[uri], text)
            found = [(each.range.start.line + 1, each.code, each.message) for each in await editor.diagnostics(uri)]
            assert found == [(each["line"], each["code"], each["message"]) for each in findings(write("k.py", text))]
        for action in await editor.actions(uri):
            compile((await editor.outcome(action))[uri], "k.py", "exec")


@pytest.mark.integration
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_memory_stays_flat_over_a_thousand_edits():
    """Every text is new, in the checked file and in one that it imports, and some checks are cancelled."""
    async with started(".") as editor:
        helper = editor.open("ops.py", HELPER + f"# {'padding ' * 3000}\n" + "N = 0\n")
        uri = editor.open("k.py", MATMUL.replace("count", "count0") + CALL + USER)

        async def megabytes_after(edits):
            for number in edits:
                editor.replace(helper, f"N = {number}\n", f"N = {number + 1}\n")
                editor.replace(uri, f"count{number} ", f"count{number + 1} ")
                if number % 4:
                    assert await editor.codes(uri) == ["PAL202"]
                    assert await editor.hover(uri, "x_ref")
            return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{editor.process.pid}/status").read_text())[1]) / 1024

        warm = await megabytes_after(range(200))
        assert await megabytes_after(range(200, 1200)) < warm + 5
