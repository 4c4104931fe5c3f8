import torch
import transformers

config = transformers.BertConfig(hidden_size=48, num_hidden_layers=2, intermediate_size=64)
model = transformers.BertForMaskedLM(config).cuda()
tokens = torch.ones(2, 16, dtype=torch.long, device="cuda")
model(tokens, labels=tokens).loss.backward()
torch.optim.AdamW(model.parameters(), fused=True).step()
