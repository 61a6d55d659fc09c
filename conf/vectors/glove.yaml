# GloVe 6B (Pennington, Socher and Manning 2014; PDDL 1.0), downloaded once unless vectors.path
# is given. No checksum is pinned; the archive's own CRC guards against damage.
url: https://downloads.cs.stanford.edu/nlp/data/glove.6B.zip
member: glove.6B.50d.txt
