# @package _global_
# What the source texts' presets start from. They train on the text as it is written.
defaults:
  - plain

auto_span:
  nested: null
data:
  recase: {lower: 0, upper: 0, title: 0}
