"""Presidio's spans and CPU time, for `benchmarks.redaction`: JSON texts in, JSON out.

It is set for recall: organisations are found, no score is too low, and a phone number need only
be possible. Arguments: spaCy's en_core_web_lg, as a name or a folder; then types to leave out.
"""

import json
import sys
import time

import tldextract
from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
from presidio_analyzer.nlp_engine import NerModelConfiguration, SpacyNlpEngine
from presidio_analyzer.predefined_recognizers import PhoneRecognizer

if __name__ == "__main__":
    model, *unwanted = sys.argv[1:]
    tldextract.extract = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)  # no download
    names = NerModelConfiguration(labels_to_ignore=[])
    names.model_to_presidio_entity_mapping["FAC"] = "LOCATION"
    engine = SpacyNlpEngine([{"lang_code": "en", "model_name": model}], names)
    engine.load()
    engine.nlp["en"].select_pipes(disable=["parser"])  # which Presidio does not use
    analyzer = AnalyzerEngine(nlp_engine=engine)
    analyzer.registry.remove_recognizer("PhoneRecognizer")
    analyzer.registry.add_recognizer(PhoneRecognizer(leniency=0))
    wanted = [name for name in analyzer.get_supported_entities("en") if name not in unwanted]

    def spans(texts):
        found = BatchAnalyzerEngine(analyzer).analyze_iterator(
            texts, "en", batch_size=64, entities=wanted, score_threshold=0
        )
        return [[(each.start, each.end) for each in own] for own in found]

    texts = json.load(sys.stdin)
    spans(["Warm up with Ana Ruiz at a@example.org or 415 555 2671."])
    started = time.process_time()
    json.dump({"spans": spans(texts), "seconds": time.process_time() - started}, sys.stdout)
