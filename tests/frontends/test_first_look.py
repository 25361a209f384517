"""In a large file, the server looks at the edited lines before it checks the whole."""

import pytest
import pytest_asyncio
from editing import started
from samples import CALL, IMPORTS, MATMUL, write

from pallas_lint.engine.first_look import MIN_STEPS

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.integration]

SCALE = "\n\ndef scale(x_ref, o_ref):\n" + "    o_ref[...] = x_ref[...] * 2\n" * 100
ITS_LAUNCH = "\n\ndef scale_{0}(x):\n    return pl.pallas_call(scale, out_shape=x, grid=({0},))(x)\n"
LARGE = MATMUL + SCALE + "".join(map(ITS_LAUNCH.format, range(1, MIN_STEPS // 100)))
STORE = "    acc_ref[...] = product\n"
LITERAL = "jnp.ones(2) + jnp.ones(3)"
SIZED = "x + product"  # Only a call tells that 512 meets 128.
COMMENT = "# pallas-lint: call matmul(bf16[1024, 512], bf16[512, 128], 512)\n"


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def editor(tmp_path_factory):
    async with started(tmp_path_factory.mktemp("root")) as editor:
        yield editor


async def _opened(editor, text):
    write("pyproject.toml", '[tool.pallas-lint]\njax-version = "0.12.1"\n')
    for uri in list(editor.texts):
        editor.close(uri)
    uri = editor.open("matmul.py", text)
    await _published(editor, uri)
    return uri


async def _published(editor, uri):
    """Each round that is published until the whole file has been checked, as the text that its findings mark."""
    await editor.hinted(uri)
    rounds = [editor.published[uri].get_nowait() for _ in range(editor.published[uri].qsize())]
    assert editor.client.log_messages == []
    return [{editor.text_in(uri, each.range) for each in params.diagnostics} for params in rounds]


@pytest.mark.parametrize(
    ("text", "test", "mistake"),
    [
        (LARGE, "", LITERAL),
        (LARGE.replace("def matmul", f"{COMMENT}def matmul"), "", SIZED),
        (LARGE + CALL, "", SIZED),
        (LARGE, f"import jax.numpy as jnp\nfrom matmul import matmul\n{CALL}", SIZED),
    ],
    ids=["no call", "a comment", "a call in the file", "a call in another"],
)
async def test_the_edited_lines_come_first_and_the_others_follow(editor, text, test, mistake):
    write("test_matmul.py", test)
    view = "acc_ref = acc_ref.at[:8]"  # It spoils the stores below it.
    uri = await _opened(editor, text.replace(STORE, f"    {view}\n{STORE}"))
    editor.replace(uri, view, f"wrong = {mistake}")
    first, whole = await _published(editor, uri)
    assert first > whole == {mistake}


async def test_findings_at_other_lines_move_with_them(editor):
    far = "jnp.ones(4) + jnp.ones(5)"
    uri = await _opened(editor, LARGE.replace("x_ref[...] * 2", far, 1))
    editor.replace(uri, STORE, f"\n\n    wrong = {LITERAL}\n{STORE}")
    rounds = await _published(editor, uri)
    assert rounds[0] == rounds[-1] == {LITERAL, far}
    editor.replace(uri, LITERAL, "1")
    assert (await _published(editor, uri))[0] == {far}


async def test_a_finding_that_needs_sizes_stays_while_its_line_is_edited(editor):
    uri = await _opened(editor, LARGE + CALL)
    editor.replace(uri, STORE, f"    wrong = {SIZED}\n{STORE}")
    assert await _published(editor, uri) == [{SIZED}]
    editor.replace(uri, "wrong", "still_wrong")
    assert await _published(editor, uri) == [{SIZED}]


async def test_a_noqa_holds_in_the_first_look(editor):
    uri = await _opened(editor, LARGE)
    editor.replace(uri, STORE, f"    wrong = {LITERAL}  # noqa: PAL244\n{STORE}")
    assert await _published(editor, uri) == [set()]


async def test_a_notebook_gets_one_too(editor):
    write("pyproject.toml", '[tool.pallas-lint]\njax-version = "0.12.1"\n')
    view = "acc_ref = acc_ref.at[:8]"
    cells = LARGE.removeprefix(MATMUL), MATMUL.replace(STORE, f"    {view}\n{STORE}")
    _, _, uri = editor.open_notebook("n.ipynb", IMPORTS, *cells)
    await _published(editor, uri)
    editor.replace(uri, view, f"wrong = {LITERAL}")
    first, whole = await _published(editor, uri)
    assert first > whole == {LITERAL}
