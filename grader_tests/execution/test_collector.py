"""A kernel's messages become the outputs that Jupyter would have saved."""

import json

from grader_tests.execution.running import run, texts

SEND = """
kernel = get_ipython().kernel
def send(kind, content):
    kernel.session.send(kernel.iopub_socket, kind, content, kernel.get_parent())
"""


def test_neighbouring_text_is_joined_and_order_is_kept(warm):
    cell = "import sys\nprint(1, flush=True); print(2, flush=True); print(3, file=sys.stderr); 4"
    outputs = run(warm, cell)[0].outputs
    assert [(o.get("name"), o.get("text") or o["data"]) for o in outputs] == [
        ("stdout", "1\n2\n"),
        ("stderr", "3\n"),
        (None, {"text/plain": "4"}),
    ]


def test_displays_are_updated_and_cleared(warm):
    assert texts(
        warm,
        "display(1, display_id=True).update(2)",
        "from IPython.display import clear_output\nprint('old'); clear_output(); print('new')",
        "for n in range(3): clear_output(wait=True); print(n)\nclear_output(wait=True)",
    ) == ["2", "new", "2"]


def test_a_progress_display_that_clears_itself_is_never_cut(warm):
    progress = """
from IPython.display import clear_output
for n in range(60): clear_output(wait=True); print(' ' * 5000, n)
"""
    assert texts(warm, progress) == ["59"]


def test_only_text_and_images_are_kept(warm):
    bundle = {"text/plain": "x", "application/javascript": "alert(1)", "text/html": {"a": 1}}
    [output] = run(warm, f"display({bundle}, raw=True)")[0].outputs
    assert output["data"] == {"text/plain": "x"}


def test_malformed_messages_are_dropped_and_the_rest_can_be_saved(warm):
    forged = r"""
send('stream', {'name': 'other', 'text': 'x'})
send('stream', {'name': 'stdout', 'text': 5})
send('error', {'ename': None})
send('display_data', {'data': []})
send('update_display_data', {'data': {}, 'transient': 7})
line = kernel.session.channel.socket.sendall
line(b'no number\n2 stream not json\n2 stream ' + b'[' * 100_000 + b'\n')
line(b'1 stream {"name": "stdout", "text": "of another step"}\n2 stream {"cut": ')
send('stream', {'name': 'stdout', 'text': '\ud800'})
"""
    outputs = run(warm, SEND, forged)[1].outputs
    assert json.loads(json.dumps(outputs, ensure_ascii=False).encode()) == [
        {"output_type": "stream", "name": "stdout", "text": "?"}
    ]
