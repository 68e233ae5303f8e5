"""Write SmolVLM's weights as the two files that llama.cpp reads: the language model and its image encoder.

Usage: python smolvlm.py FOLDER. llama.cpp's own converter is not in its conda-forge package.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy
import safetensors


def weights_in(folder):
    for name, tensor in safetensors.deserialize((folder / "model.safetensors").read_bytes()):
        assert tensor["dtype"] == "BF16"  # That is the upper half of a 32-bit number.
        widened = numpy.frombuffer(tensor["data"], numpy.uint16).astype(numpy.uint32) << 16
        yield name, widened.view(numpy.float32).reshape(tensor["shape"])


def finish(writer, architecture, layers, weights):
    names = gguf.get_tensor_name_map(architecture, layers)
    for name, values in weights.items():
        is_matrix = values.ndim == 2 and "position" not in name
        writer.add_tensor(
            names.get_name(name, (".weight", ".bias")), values.astype("f2" if is_matrix else "f4")
        )
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def interleaved(values, heads):
    """llama.cpp rotates neighbouring pairs in a head, where the original pairs its two halves."""
    return values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)


def write_language_model(folder, config, weights):
    writer = gguf.GGUFWriter(folder / "model.gguf", "llama")
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config.get("rope_theta") or config["rope_parameters"]["rope_theta"])

    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    special = {it["id"]: it["content"] for it in tokenizer["added_tokens"]}
    tokens = {number: text for text, number in tokenizer["model"]["vocab"].items()} | special
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([tokens[it] for it in sorted(tokens)])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if it in special else gguf.TokenType.NORMAL for it in sorted(tokens)]
    )
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    own = {}
    for name, values in weights.items():
        part = name.split(".")[-2]
        own[name.replace("text_model.", "")] = interleaved(values, heads[part]) if part in heads else values
    finish(writer, gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"], own)


def write_image_encoder(folder, config, weights):
    writer, vision = gguf.GGUFWriter(folder / "mmproj.gguf", "clip"), config["vision_config"]
    pictures = json.loads((folder / "preprocessor_config.json").read_text())
    layers = sum(name.endswith("layer_norm1.weight") for name in weights)
    writer.add_clip_has_vision_encoder(True)
    writer.add_clip_projector_type("idefics3")
    writer.add_vision_block_count(layers)
    writer.add_vision_embedding_length(vision["hidden_size"])
    writer.add_vision_feed_forward_length(next(len(it) for name, it in weights.items() if "fc1" in name))
    writer.add_vision_head_count(vision["num_attention_heads"])
    writer.add_vision_image_size(vision["image_size"])
    writer.add_vision_patch_size(vision["patch_size"])
    writer.add_vision_attention_layernorm_eps(vision.get("layer_norm_eps", 1e-6))
    writer.add_vision_use_gelu(True)
    writer.add_vision_projection_dim(config["text_config"]["hidden_size"])
    writer.add_vision_projector_scale_factor(config["scale_factor"])
    # At the model's own 2,048 pixels, a page is 17 tiles, which take minutes on two cores. This gives 5.
    writer.add_vision_preproc_image_size(1_024)
    writer.add_vision_image_mean(pictures["image_mean"])
    writer.add_vision_image_std(pictures["image_std"])
    finish(writer, gguf.MODEL_ARCH.MMPROJ, layers, weights)


def main(folder):
    config, weights = json.loads((folder / "config.json").read_text()), dict(weights_in(folder))
    seeing = {name: it for name, it in weights.items() if "vision_model" in name or "connector" in name}
    write_language_model(
        folder, config["text_config"], {name: it for name, it in weights.items() if name not in seeing}
    )
    write_image_encoder(folder, config, seeing)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
