name: conll2002_nl
dir: data/conll2002_nl
encoding: latin-1
files: {train: [ned.train], dev: [ned.testa], test: [ned.testb]}
source: "CoNLL-2002 Dutch is for research use: see https://www.clips.uantwerpen.be/conll2002/ner/, then "
