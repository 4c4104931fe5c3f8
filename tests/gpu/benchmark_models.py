"""For tests/benchmark/part_track.py: prints a step's microseconds for each name that it reads."""

import functools
import os
import sys
import threading
import time

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

# The least seconds of one sample. Where the GPU sets the pace, the host needs time to get ahead.
SECONDS = 0.03
GPU_BOUND_SECONDS = {"resnet_128": 0.2, "decoding_from_a_graph": 0.2}


def trainer(model, loss, parameters=None):
    import torch

    optimizer = torch.optim.AdamW(parameters or model.parameters(), 1e-5)

    def step():
        with torch.autocast("cuda", torch.bfloat16):
            value = loss()
        value.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


def tokens(*shape):
    import torch

    return torch.randint(30000, shape)


def resnet(batch):
    import torch
    import torchvision

    model = torchvision.models.resnet50().to(memory_format=torch.channels_last)
    images = torch.randn(batch, 3, 224, 224).to(memory_format=torch.channels_last)
    labels = torch.randint(1000, (batch,))
    return trainer(model, lambda: torch.nn.functional.cross_entropy(model(images), labels))


def bert():
    import transformers

    return transformers.BertForSequenceClassification(transformers.BertConfig())


def bert_training():
    model, text = bert(), tokens(16, 128)
    return trainer(model, lambda: model(text, labels=text[:, 0] % 2).loss)


def bert_inference():
    import torch

    model, text = bert().eval().half(), tokens(1, 128)
    return torch.no_grad()(lambda: model(text))


def llama():
    """Of the shape of Llama 3.2 1B."""
    import torch
    import transformers

    config = transformers.LlamaConfig(
        vocab_size=128256,
        hidden_size=2048,
        intermediate_size=8192,
        num_hidden_layers=16,
        num_key_value_heads=8,
        tie_word_embeddings=True,
    )
    return transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)


def lora():
    import torch

    model, text = llama().requires_grad_(False), tokens(1, 512)
    adapters = torch.nn.ModuleList()
    for name, layer in model.named_modules():
        if name.endswith(("q_proj", "k_proj", "v_proj", "o_proj")):
            down, up = (
                torch.nn.Linear(layer.in_features, 16),
                torch.nn.Linear(16, layer.out_features),
            )
            adapters.extend((down, up))
            layer.register_forward_hook(lambda _, x, y, down=down, up=up: y + up(down(x[0])))
    return trainer(model, lambda: model(text, labels=text).loss, adapters.parameters())


def decoding():
    import torch

    model, token = llama().eval(), tokens(1, 1)

    @torch.no_grad()
    def step():
        past = None
        for _ in range(4):
            past = model(token, past_key_values=past, use_cache=True).past_key_values

    return step


def decoding_on_a_thread():
    step = decoding()

    def on_thread():
        thread = threading.Thread(target=lambda: [step() for _ in range(4)])
        thread.start()
        thread.join()

    return on_thread


def decoding_from_a_graph():
    import torch

    model, token, graph = llama().eval(), tokens(1, 1), torch.cuda.CUDAGraph()
    mask = torch.zeros(1, 1, 1, 1, dtype=torch.bfloat16)  # or it reads a value to make one
    forward = torch.no_grad()(lambda: model(token, attention_mask=mask, use_cache=False).logits)
    forward()
    with torch.cuda.graph(graph):
        logits = forward()

    def step():
        graph.replay()
        token.copy_(logits.argmax(-1))
        return token.item(), model

    return step


def jax_training():
    import jax
    import jax.numpy as jnp

    def loss(weights, values):
        for weight in weights:
            values = jnp.tanh(values @ weight)
        return values.mean()

    @jax.jit
    def update(weights, values):
        return jax.tree.map(lambda w, g: w - 1e-3 * g, weights, jax.grad(loss)(weights, values))

    weights, batch = [jnp.eye(512)] * 8, jnp.ones((256, 512))
    return lambda: jax.block_until_ready(update(weights, batch))


def tiny():
    import torch

    value = torch.zeros(1)
    return lambda: value + 1


MODELS = {"resnet_32": functools.partial(resnet, 32), "resnet_128": functools.partial(resnet, 128)}


def time_steps(step, count):
    import torch

    start = time.perf_counter()
    for _ in range(count):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / count


def main():
    import torch

    loaded, step, count = None, None, 1
    for name in map(str.strip, sys.stdin):
        if name != loaded:
            loaded, step = name, None
            torch.cuda.empty_cache()
            with torch.device("cuda"):
                step = (MODELS.get(name) or globals()[name])()
            time_steps(step, 3)
            seconds = GPU_BOUND_SECONDS.get(name, SECONDS)
            count = int(seconds / time_steps(step, 1 if name != "tiny" else 1000)) + 1
        print(time_steps(step, count) * 1e6, flush=True)


if __name__ == "__main__":
    main()
