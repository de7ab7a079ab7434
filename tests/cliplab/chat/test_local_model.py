"""The real keyless model, loaded once. Nearly all questions are about one image, to save time."""

from typing import Literal

import openai
import pydantic
import pytest
import torch
import torch.nn.functional as F

import cliplab
from cliplab import chat
from cliplab.chat.local import checkpoint
from cliplab.chat.local.cpu_speed import QuickAttention, linear, once_an_image


@pytest.fixture(scope="module")
def scheme():
    yield chat.draw_scheme(chat.Reaction(temperature_c=65))
    chat.disconnect()


def test_it_reads_and_chooses(scheme):
    reply = cliplab.ask(scheme, "What is the temperature? Be brief.", max_tokens=16)
    assert "65" in str(reply)
    assert repr(reply).startswith("SmolVLM-500M-Instruct: ")
    kinds = ["micrograph", "reaction scheme", "bar chart"]
    assert str(cliplab.ask(scheme, "What kind of figure is this?", choices=kinds)) == kinds[1]


def test_structured_output_needs_no_key(scheme):
    class Conditions(pydantic.BaseModel):
        temperature: float
        yield_percent: float | None
        halogens: list[Literal["Br", "I"]] = pydantic.Field(min_length=1, max_length=1)

    parsed = cliplab.ask(scheme, "Give the conditions.", schema=Conditions).parsed
    assert (parsed.temperature, parsed.yield_percent, len(parsed.halogens)) == (65, None, 1)


def test_the_sdk_streams_a_follow_up_turn(scheme):
    backend = chat.connect()
    image = {"type": "input_image", "image_url": chat.image_url(scheme)}
    history = [
        {"role": "user", "content": [{"type": "input_text", "text": "How hot is it?"}, image]},
        {"role": "assistant", "content": "65 °C."},
        {"role": "user", "content": "And for how many hours?"},
    ]
    with backend.client.responses.stream(
        model=backend.model, input=history, max_output_tokens=16
    ) as stream:
        pieces = [event.delta for event in stream if event.type == "response.output_text.delta"]
        response = stream.get_final_response()
    assert "14" in "".join(pieces) == response.output_text
    assert response.usage.input_tokens > 64


def test_it_opens_no_file_and_answers_only_at_its_own_address(scheme, tmp_path):
    scheme.save(tmp_path / "private.png")
    client = chat.connect().client
    image = {"type": "input_image", "image_url": (tmp_path / "private.png").as_uri()}
    with pytest.raises(openai.BadRequestError, match="web address or a data URL"):
        client.responses.create(model="any", input=[{"role": "user", "content": [image]}])
    guessed = client.with_options(base_url=f"http://127.0.0.1:{client.base_url.port}/v1")
    with pytest.raises(openai.BadRequestError):
        guessed.responses.create(model="any", input="Hello")
    with pytest.raises(chat.ChatError, match="not a PNG"):
        cliplab.ask("data:image/png;base64,AAAA", "?")


def test_ctrl_c_stops_it_and_the_next_question_is_answered(scheme, monkeypatch):
    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(chat.connect().responder.engine.model, "generate", interrupt)
        cliplab.ask(scheme, "What is the temperature?")
    assert "65" in str(cliplab.ask(scheme, "What is the temperature? Be brief.", max_tokens=16))


def test_the_default_is_pinned_and_once_on_disk_costs_no_request(scheme, monkeypatch):
    checkpoint.download_model(checkpoint.REPOSITORY)
    monkeypatch.setattr("huggingface_hub.snapshot_download", None)
    assert checkpoint.download_model(checkpoint.REPOSITORY).name == checkpoint.REVISION


def test_one_setting_picks_another_model_and_a_broken_one_is_explained(tmp_path, monkeypatch):
    (tmp_path / "Larger").mkdir()
    monkeypatch.setenv("CLIPLAB_LOCAL_MODEL", str(tmp_path / "Larger"))
    assert str(chat.connect()) == "Larger (free, on this computer)"
    with pytest.raises(chat.SetupError, match="Larger could not be loaded"):
        _ = chat.connect().client


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("tokens", [1, 40])
def test_the_quick_product_equals_torchs_own(dtype, tokens):
    torch.manual_seed(0)
    x, weight, bias = (torch.randn(size).to(dtype) for size in [(1, tokens, 8), (5, 8), 5])
    torch.testing.assert_close(
        linear(x, weight, bias).float(), F.linear(x, weight, bias).float(), atol=0.03, rtol=0.01
    )
    assert torch.backends.mkldnn.enabled


def test_the_quick_attention_equals_torchs_own():
    torch.manual_seed(0)
    heads = torch.randn(3, 2, 4, 40, 8).bfloat16()
    with QuickAttention():
        mixed = F.scaled_dot_product_attention(*heads)
    torch.testing.assert_close(mixed, F.scaled_dot_product_attention(*heads), atol=0.03, rtol=0.03)


def test_only_the_same_image_is_remembered():
    seen = []
    encode = once_an_image(lambda pixel_values: seen.append(pixel_values) or len(seen))
    images = [torch.zeros(2), torch.zeros(2), torch.ones(2), torch.ones(3)]
    assert [encode(pixel_values=image) for image in images] == [1, 1, 2, 3]
