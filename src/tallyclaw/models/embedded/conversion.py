"""A SmolLM2 checkpoint as an 8-bit GGUF file, for hubs that serve the checkpoint alone."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16)
import numpy as np
from safetensors import safe_open

CONFIGURATION_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json")


def write_gguf(
    name: str, checkpoint: Path, configuration: Sequence[Path], target: Path, report: Callable[[int, int], None]
) -> None:
    config, tokenizer, tokenizer_config = (json.loads(path.read_bytes()) for path in configuration)
    writer = gguf.GGUFWriter(target, "llama")
    writer.add_name(name)
    _add_shape(writer, config)
    _add_vocabulary(writer, config, tokenizer)
    writer.add_chat_template(tokenizer_config["chat_template"])
    _add_tensors(writer, config, checkpoint, report)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])


def _add_vocabulary(writer: gguf.GGUFWriter, config: dict[str, Any], tokenizer: dict[str, Any]) -> None:
    numbers = tokenizer["model"]["vocab"]
    tokens = sorted(numbers, key=numbers.get)
    special = {token["content"] for token in tokenizer["added_tokens"] if token["special"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [each if isinstance(each, str) else " ".join(each) for each in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def _add_tensors(
    writer: gguf.GGUFWriter, config: dict[str, Any], checkpoint: Path, report: Callable[[int, int], None]
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    done, total = 0, checkpoint.stat().st_size
    with safe_open(checkpoint, "numpy") as tensors:
        for name in tensors.keys():  # noqa: SIM118  (not a dict)
            weight = tensors.get_tensor(name)
            done += weight.nbytes
            if count := heads.get(name.split(".")[-2]):
                # Transformers stores each head's rotary pairs as two halves; llama.cpp wants them adjacent.
                weight = weight.reshape(count, 2, -1, weight.shape[1]).swapaxes(1, 2).reshape(weight.shape)
            kind = gguf.GGMLQuantizationType.F32 if weight.ndim == 1 else gguf.GGMLQuantizationType.Q8_0
            packed = gguf.quants.quantize(weight.astype(np.float32), kind)
            writer.add_tensor(names.get_name(name, try_suffixes=(".weight",)) or name, packed, raw_dtype=kind)
            report(done, total)
    report(total, total)
