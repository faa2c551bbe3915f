"""llama-server on loopback, with a model that is small enough for any machine. It proves the wire, never quality."""

import json
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import gguf
import httpx2
import numpy as np
from huggingface_hub import hf_hub_download
from support import Json, eventually

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
CACHE = Path(__file__).parents[2] / "target" / "tools" / "smollm2"

# Each GGUF key that describes a Llama, and its name in config.json.
SIZES = {
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "block_count": "num_hidden_layers",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}


def fetch(name: str) -> Path:
    return Path(hf_hub_download(MODEL, name, cache_dir=CACHE))


def fetch_json(name: str) -> Json:
    return dict(json.loads(fetch(name).read_bytes()))


def read_weights(file: Path) -> Iterator[tuple[str, np.ndarray]]:
    """A safetensors file is the length of a JSON index, the index, and the data."""
    with file.open("rb") as stream:
        index_bytes = int.from_bytes(stream.read(8), "little")
        index = json.loads(stream.read(index_bytes))
    index.pop("__metadata__", None)
    for name, entry in index.items():
        assert entry["dtype"] == "BF16", entry
        offset = 8 + index_bytes + entry["data_offsets"][0]
        halves = np.memmap(file, "<u2", "r", offset, tuple(entry["shape"]))
        # A bfloat16 is the upper half of a float32.
        yield name, (np.asarray(halves, np.uint32) << 16).view(np.float32)


def pair_rotary_rows(matrix: np.ndarray, head_size: int) -> np.ndarray:
    """Transformers rotates a head's row i with the one half a head later. llama.cpp wants the two side by side."""
    half = head_size // 2
    starts = range(0, len(matrix), head_size)
    return matrix[[start + row + shift for start in starts for row in range(half) for shift in (0, half)]]


def describe_tokenizer(writer: gguf.GGUFWriter, config: Json) -> None:
    tokenizer = fetch_json("tokenizer.json")
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_string("tokenizer.ggml.model", "gpt2")
    writer.add_string("tokenizer.ggml.pre", "smollm")
    writer.add_array("tokenizer.ggml.tokens", [by_id[number] for number in range(len(by_id))])
    writer.add_array("tokenizer.ggml.token_type", kinds)
    writer.add_array("tokenizer.ggml.merges", tokenizer["model"]["merges"])
    for key in ["bos_token_id", "eos_token_id"]:
        writer.add_uint32(f"tokenizer.ggml.{key}", config[key])
    writer.add_string("tokenizer.chat_template", fetch_json("tokenizer_config.json")["chat_template"])


def convert(target: Path) -> None:
    config = fetch_json("config.json")
    writer = gguf.GGUFWriter(target, "llama")
    for key, name in SIZES.items():
        writer.add_uint32(f"llama.{key}", config[name])
    writer.add_float32("llama.rope.freq_base", config["rope_theta"])
    writer.add_float32("llama.attention.layer_norm_rms_epsilon", config["rms_norm_eps"])
    describe_tokenizer(writer, config)

    gguf_names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for name, weights in read_weights(fetch("model.safetensors")):
        gguf_name = gguf_names[name.removesuffix(".weight")]
        stored = weights if weights.ndim == 1 else weights.astype(np.float16)
        if gguf_name.endswith(("attn_q", "attn_k")):
            stored = pair_rotary_rows(stored, config["hidden_size"] // config["num_attention_heads"])
        writer.add_tensor(f"{gguf_name}.weight", stored)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def model_file() -> Path:
    file = CACHE / "small.gguf"
    if not file.exists():
        unfinished = file.with_suffix(".part")
        convert(unfinished)
        unfinished.rename(file)
    return file


@contextmanager
def running(log: Path) -> Iterator[str]:
    """Gives the address for OPENAI_BASE_URL."""
    command = ["llama-server", "-m", str(model_file()), "-c", "4096", "-t", "2", "--jinja", "--no-webui", "--temp", "0"]
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command += ["--host", "127.0.0.1", "--port", str(port)]

    def is_ready() -> bool:
        assert process.poll() is None, log.read_text()
        try:
            return httpx2.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success
        except httpx2.TransportError:
            return False

    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            eventually(is_ready, seconds=120)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()
