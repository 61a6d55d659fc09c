# As characters, with a fixed table of word pieces.
name: subwords
characters: true
subwords: google-bert/bert-base-cased
