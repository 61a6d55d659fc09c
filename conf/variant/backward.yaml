# @package _global_
# Each tag given the next one.
decoder:
  direction: backward
