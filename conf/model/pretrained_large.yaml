# @package _global_
# As pretrained, on XLM-R large: more F1 from few labels, at about a third of the speed.
defaults:
  - pretrained

model: pretrained_large
embedder:
  transformer: FacebookAI/xlm-roberta-large
