# @package _global_
# No change: what the other variants are measured against.
