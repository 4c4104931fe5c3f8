import torch
import transformers

config = transformers.LlamaConfig(
    vocab_size=99, hidden_size=64, intermediate_size=64, num_hidden_layers=2, num_attention_heads=4
)
model = transformers.LlamaForCausalLM(config).to("cuda", torch.bfloat16)
model.generate(torch.ones(1, 4, dtype=torch.long, device="cuda"), max_new_tokens=8, do_sample=True)
