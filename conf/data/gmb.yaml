# The report's data and split: the first 90% of sentences train, the rest are dev.
name: gmb
dir: data/gmb
encoding: cp1252
files: {train: [ner_dataset.csv]}
dev_from: end
source: "get it from https://www.kaggle.com/datasets/abhinavwalia95/entity-annotated-corpus, then "
