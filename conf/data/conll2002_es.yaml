name: conll2002_es
dir: data/conll2002_es
encoding: latin-1
files: {train: [esp.train], dev: [esp.testa], test: [esp.testb]}
source: "CoNLL-2002 Spanish is for research use: see https://www.clips.uantwerpen.be/conll2002/ner/, then "
