# No pretrained vectors, unless vectors.path names a file.
url: null
