name: conll2003
dir: data/conll2003
files: {train: [eng.train], dev: [eng.testa], test: [eng.testb]}
source: "CoNLL-2003 is licensed Reuters text: see https://www.clips.uantwerpen.be/conll2003/ner/, then "
