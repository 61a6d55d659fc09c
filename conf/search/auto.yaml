# The decoder's best search.
method: auto
